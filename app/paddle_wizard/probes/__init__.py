"""Scripts that run in a child process, because what they load can abort or hang.

Each takes the path of a result file as its first argument and appends JSON lines to it: native
libraries print freely, so standard output cannot carry results. They import nothing of the wizard.
`interpreter`, `selftest`, `shadows`, `startup_output` and the package `stages` run in the user's
Python, so they keep to the syntax of Python 3.6.
"""
