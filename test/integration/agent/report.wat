;; A WASI command that prints its arguments and environment, each ended by a NUL, and copies them to the file `out`.
;; It exits with the number of its arguments. With two it grows to 256Mi and spins, and with four it traps.
(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ_sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_get" (func $environ (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))

  ;; 0: the count of arguments. 4: a result that is not needed. 8: the file. 16: two (address, length) pairs to write.
  ;; 40: an empty pair.
  (memory (export "memory") 1)
  (data (i32.const 16) "\00\10\00\00\00\00\00\00\00\20\00\00")
  (data (i32.const 32) "out")

  (func $report (param $fd i32)
    (drop (call $write (local.get $fd) (i32.const 16) (i32.const 2) (i32.const 4))))

  ;; It makes many calls as it grows, which is what crashes a host that lets V8 make fast calls.
  (func $step
    (drop (call $write (i32.const 1) (i32.const 40) (i32.const 1) (i32.const 4))))

  (func $grow (local $steps i32)
    (loop $more
      (call $step)
      (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
      (if (i32.and (i32.eqz (i32.rem_u (local.get $steps) (i32.const 1000))) (i32.lt_u (memory.size) (i32.const 4096)))
        (then (memory.fill (i32.shl (memory.grow (i32.const 16)) (i32.const 16)) (i32.const 1) (i32.const 0x100000))))
      (br $more)))

  (func (export "_start")
    (drop (call $args_sizes (i32.const 0) (i32.const 20)))
    (drop (call $args (i32.const 0x100) (i32.const 0x1000)))
    (drop (call $environ_sizes (i32.const 4) (i32.const 28)))
    (drop (call $environ (i32.const 0x100) (i32.const 0x2000)))
    (if (i32.eq (i32.load (i32.const 0)) (i32.const 2)) (then (call $grow)))
    (if (i32.eq (i32.load (i32.const 0)) (i32.const 4)) (then unreachable))

    (call $report (i32.const 1))
    ;; In the first preopened folder (3), created (1), with the right to write (64).
    (drop (call $open (i32.const 3) (i32.const 0) (i32.const 32) (i32.const 3) (i32.const 1)
      (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 8)))
    (call $report (i32.load (i32.const 8)))
    (call $exit (i32.load (i32.const 0)))))
