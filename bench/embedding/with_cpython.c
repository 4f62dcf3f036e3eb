// CPython as an engine: each is a subinterpreter with its own lock, and does not import `site`.
#include <Python.h>

#include "engine.h"
#include "python_scripts.h"

const int engine_crowd = 30;

static PyThreadState *main_state;

static PyObject *run(const char *source, int mode) {
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *result = PyRun_String(source, mode, globals, globals);
    require(result, source);
    return result;
}

static long long_steal(PyObject *number) {
    require(number, "a call");
    long result = PyLong_AsLong(number);
    Py_DECREF(number);
    return result;
}

void engines_start(void) {
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    PyConfig_SetBytesString(&config, &config.home, PYTHON_HOME);
    require(!PyStatus_Exception(Py_InitializeFromConfig(&config)), "starting CPython");
    PyConfig_Clear(&config);
    main_state = PyEval_SaveThread();
}

Engine *engine_new(void) {
    PyInterpreterConfig config = {.check_multi_interp_extensions = 1, .gil = PyInterpreterConfig_OWN_GIL};
    PyThreadState *state;
    PyEval_RestoreThread(main_state);
    require(!PyStatus_Exception(Py_NewInterpreterFromConfig(&state, &config)), "making an interpreter");
    require(long_steal(run("1+1", Py_eval_input)) == 2, "1+1");
    return (Engine *)PyEval_SaveThread();
}

void engine_free(Engine *engine) {
    PyEval_RestoreThread((PyThreadState *)engine);
    Py_EndInterpreter((PyThreadState *)engine);
}

void engine_work(Engine *engine) {
    PyThreadState *state = PyThreadState_New(PyThreadState_GetInterpreter((PyThreadState *)engine));
    PyEval_RestoreThread(state);
    Py_DECREF(run(SCRIPT_WORK, Py_file_input));
    PyThreadState_Clear(state);
    PyThreadState_DeleteCurrent();
}

long engine_call_in(Engine *engine, long count) {
    PyEval_RestoreThread((PyThreadState *)engine);
    Py_DECREF(run(SCRIPT_ADD, Py_file_input));
    PyObject *add = run("add", Py_eval_input);
    long total = 0;
    for (long i = 0; i < count; i++) {
        PyObject *args[] = {PyLong_FromLong(i), PyLong_FromLong(1)};
        total += long_steal(PyObject_Vectorcall(add, args, 2, NULL));
        Py_DECREF(args[0]);
        Py_DECREF(args[1]);
    }
    Py_DECREF(add);
    PyEval_SaveThread();
    return total;
}

static PyObject *add(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "add takes two arguments");
    long sum = PyLong_AsLong(args[0]) + PyLong_AsLong(args[1]);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(sum);
}

long engine_call_out(Engine *engine, long count) {
    static PyMethodDef definition = {"add", (PyCFunction)(void (*)(void))add, METH_FASTCALL, NULL};
    PyEval_RestoreThread((PyThreadState *)engine);
    Py_DECREF(run(SCRIPT_CALL_OUT, Py_file_input));
    long total = long_steal(PyObject_CallMethod(PyImport_AddModule("__main__"), "call_out", "Nl",
                                                PyCFunction_New(&definition, NULL), count));
    PyEval_SaveThread();
    return total;
}

void engine_measure_more(void) {}
