"""Predicts, from files alone, what an operating system's loader does with a library.

    machine = Machine.for_binary(read_binary(launcher))
    load = SimulatedProcess.java(machine, launcher, jvm).load("hsdis-amd64.so")
    load.succeeds, load.library.path, load.problems

`walk` follows the dependencies. `windows`, `glibc`, `musl` and `dyld` hold each loader's rules.
"""
