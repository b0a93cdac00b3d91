# `npm start` applies this file. To do so yourself: berth apply -f examples/hello.yaml

# Two slots, so the third task has to wait for its turn.
kind: profile
name: hello-small
memory: 128Mi
cpu: 250m
slots: 2
---
# The second task fails at its first attempt, and is tried again.
kind: job
name: hello
tasks: 3
retries: 1
profile: hello-small
command:
  - sh
  - -c
  - |
    echo "Hello from task $BERTH_INDEX, attempt $BERTH_ATTEMPT"
    sleep 0.5
    test "$BERTH_INDEX/$BERTH_ATTEMPT" != 1/1
