"""Only a C extension, such as a GUI toolkit, installs an input hook."""

UnixConsole.input_hook = None
