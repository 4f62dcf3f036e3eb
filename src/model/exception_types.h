// The built-in exception classes. Each is `const Type <stem>_type`.
#pragma once

#include "model/type.h"

// X(stem, Python name, base stem, family, docstring), bases first. A family is a set of slots, which
// types/exceptions/types.c spells out.
#define EXCEPTION_TYPES(X)                                                                                  \
    X(base_exception, "BaseException", object, ROOT, "The root of all exceptions.")                         \
    X(base_exception_group, "BaseExceptionGroup", base_exception, GROUP,                                    \
      "Several exceptions raised together.")                                                                \
    X(exception, "Exception", base_exception, PLAIN, "The root of ordinary errors.")                        \
    X(arithmetic_error, "ArithmeticError", exception, PLAIN, "A calculation failed.")                       \
    X(floating_point_error, "FloatingPointError", arithmetic_error, PLAIN, "A float operation failed.")     \
    X(overflow_error, "OverflowError", arithmetic_error, PLAIN, "A number is too large.")                   \
    X(zero_division_error, "ZeroDivisionError", arithmetic_error, PLAIN, "A divisor was zero.")             \
    X(assertion_error, "AssertionError", exception, PLAIN, "An assertion was false.")                       \
    X(attribute_error, "AttributeError", exception, ATTRIBUTE, "No such attribute.")                        \
    X(buffer_error, "BufferError", exception, PLAIN, "A buffer cannot be used that way.")                   \
    X(eof_error, "EOFError", exception, PLAIN, "Input ended early.")                                        \
    X(import_error, "ImportError", exception, IMPORT_ROOT, "An import failed.")                             \
    X(module_not_found_error, "ModuleNotFoundError", import_error, IMPORT, "No such module.")               \
    X(lookup_error, "LookupError", exception, PLAIN, "A key or index is wrong.")                            \
    X(index_error, "IndexError", lookup_error, PLAIN, "An index is out of range.")                          \
    X(key_error, "KeyError", lookup_error, KEY, "No such key.")                                             \
    X(memory_error, "MemoryError", exception, PLAIN, "No memory is left.")                                  \
    X(name_error, "NameError", exception, NAME_ROOT, "No such name.")                                       \
    X(unbound_local_error, "UnboundLocalError", name_error, NAME, "A local has no value yet.")              \
    X(os_error, "OSError", exception, OS_ROOT, "A system call failed.")                                     \
    X(blocking_io_error, "BlockingIOError", os_error, OS, "The call would block.")                          \
    X(child_process_error, "ChildProcessError", os_error, OS, "No such child process.")                     \
    X(connection_error, "ConnectionError", os_error, OS, "A connection failed.")                            \
    X(broken_pipe_error, "BrokenPipeError", connection_error, OS, "The reader has gone.")                   \
    X(connection_aborted_error, "ConnectionAbortedError", connection_error, OS, "The attempt was aborted.") \
    X(connection_refused_error, "ConnectionRefusedError", connection_error, OS, "The peer refused.")        \
    X(connection_reset_error, "ConnectionResetError", connection_error, OS, "The peer hung up.")            \
    X(file_exists_error, "FileExistsError", os_error, OS, "The file is there already.")                     \
    X(file_not_found_error, "FileNotFoundError", os_error, OS, "No such file.")                             \
    X(interrupted_error, "InterruptedError", os_error, OS, "A signal cut the call short.")                  \
    X(is_a_directory_error, "IsADirectoryError", os_error, OS, "That is a directory.")                      \
    X(not_a_directory_error, "NotADirectoryError", os_error, OS, "That is no directory.")                   \
    X(permission_error, "PermissionError", os_error, OS, "Access was denied.")                              \
    X(process_lookup_error, "ProcessLookupError", os_error, OS, "No such process.")                         \
    X(timeout_error, "TimeoutError", os_error, OS, "Time ran out.")                                         \
    X(reference_error, "ReferenceError", exception, PLAIN, "A proxy's object is dead.")                     \
    X(runtime_error, "RuntimeError", exception, PLAIN, "An error of no other kind.")                        \
    X(not_implemented_error, "NotImplementedError", runtime_error, PLAIN, "That is not written yet.")       \
    X(python_finalization_error, "PythonFinalizationError", runtime_error, PLAIN, "Too late.")              \
    X(recursion_error, "RecursionError", runtime_error, PLAIN, "Calls are nested too deeply.")              \
    X(stop_async_iteration, "StopAsyncIteration", exception, PLAIN, "An async iterator has ended.")         \
    X(stop_iteration, "StopIteration", exception, STOP, "An iterator has ended.")                           \
    X(syntax_error, "SyntaxError", exception, SYNTAX_ROOT, "The source is not valid.")                      \
    X(indentation_error, "IndentationError", syntax_error, SYNTAX, "Wrong indentation.")                    \
    X(tab_error, "TabError", indentation_error, SYNTAX, "Tabs and spaces are mixed.")                       \
    X(incomplete_input_error, "_IncompleteInputError", syntax_error, SYNTAX, "More must follow.")           \
    X(system_error, "SystemError", exception, PLAIN, "A fault in the interpreter.")                         \
    X(type_error, "TypeError", exception, PLAIN, "A value has the wrong type.")                             \
    X(value_error, "ValueError", exception, PLAIN, "A value is not acceptable.")                            \
    X(unicode_error, "UnicodeError", value_error, PLAIN, "Text could not be converted.")                    \
    X(unicode_decode_error, "UnicodeDecodeError", unicode_error, UNICODE, "Cannot decode.")                 \
    X(unicode_encode_error, "UnicodeEncodeError", unicode_error, UNICODE, "Cannot encode.")                 \
    X(unicode_translate_error, "UnicodeTranslateError", unicode_error, UNICODE, "Cannot map.")              \
    X(warning, "Warning", exception, PLAIN, "The root of all warnings.")                                    \
    X(bytes_warning, "BytesWarning", warning, PLAIN, "Bytes were mixed with text.")                         \
    X(deprecation_warning, "DeprecationWarning", warning, PLAIN, "A feature will go away.")                 \
    X(encoding_warning, "EncodingWarning", warning, PLAIN, "An encoding was left out.")                     \
    X(future_warning, "FutureWarning", warning, PLAIN, "A meaning will change.")                            \
    X(import_warning, "ImportWarning", warning, PLAIN, "An import looks wrong.")                            \
    X(pending_deprecation_warning, "PendingDeprecationWarning", warning, PLAIN, "It may go.")               \
    X(resource_warning, "ResourceWarning", warning, PLAIN, "Something was left open.")                      \
    X(runtime_warning, "RuntimeWarning", warning, PLAIN, "Behaviour looks wrong.")                          \
    X(syntax_warning, "SyntaxWarning", warning, PLAIN, "Source looks wrong.")                               \
    X(unicode_warning, "UnicodeWarning", warning, PLAIN, "A conversion looks wrong.")                       \
    X(user_warning, "UserWarning", warning, PLAIN, "The default for warn().")                               \
    X(generator_exit, "GeneratorExit", base_exception, PLAIN, "Asks a generator to close.")                 \
    X(keyboard_interrupt, "KeyboardInterrupt", base_exception, PLAIN, "Ctrl-C was pressed.")                \
    X(system_exit, "SystemExit", base_exception, EXIT, "Asks the program to end.")

#define AS_EXCEPTION_DECLARATION(stem, ...) extern const Type stem##_type;
EXCEPTION_TYPES(AS_EXCEPTION_DECLARATION)
