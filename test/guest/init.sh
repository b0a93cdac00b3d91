#!/bin/busybox sh
# The guest's first process. It does what the packages' install scripts would have, and then becomes systemd.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
busybox mkdir -p /proc /sys /tmp /run /root /var/tmp /image/bin /etc/systemd/system
busybox mount -t proc proc /proc
busybox --install -s /bin
ln -s /bin/busybox /usr/bin/env
ln -s /bin/busybox /sbin/modprobe
for tool in iptables ip6tables; do ln -s xtables-legacy-multi "/usr/sbin/$tool"; done
echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
echo 'root:x:0:' >/etc/group
echo '127.0.0.1 localhost' >/etc/hosts
touch /etc/resolv.conf /etc/machine-id
echo 'ID=debian' >/etc/os-release

modprobe -a virtio_pci virtio_net overlay bridge br_netfilter veth
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0

cp /bin/busybox /image/bin/
for applet in sh httpd mkdir tail cat; do ln -s busybox "/image/bin/$applet"; done
tar -C /image -cf /image.tar .

exec /lib/systemd/systemd --unit=agent.service
