# Packages take `pythonapi` as the sign that CPython's C API can be called.
del pythonapi
