// What a Hugging Face kernel expects of its builder. torch's macros paste their first argument into
// names, so it takes one more level for TORCH_EXTENSION_NAME to be expanded first.
#pragma once

#include <Python.h>

#define TORCH_LIBRARY_EXPAND(name, library) TORCH_LIBRARY(name, library)
#define TORCH_LIBRARY_IMPL_EXPAND(name, key, library) TORCH_LIBRARY_IMPL(name, key, library)
#define STABLE_TORCH_LIBRARY_EXPAND(name, library) STABLE_TORCH_LIBRARY(name, library)
#define STABLE_TORCH_LIBRARY_IMPL_EXPAND(name, key, library) \
    STABLE_TORCH_LIBRARY_IMPL(name, key, library)

// An empty module. Importing it loads the library, which registers its operators.
#define REGISTER_EXTENSION(name) KILN_EMPTY_MODULE(name)
#define KILN_EMPTY_MODULE(name)                                                              \
    PyMODINIT_FUNC PyInit_##name()                                                           \
    {                                                                                        \
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, #name, nullptr, 0, nullptr}; \
        return PyModule_Create(&definition);                                                 \
    }
