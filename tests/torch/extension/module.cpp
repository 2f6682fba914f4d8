#include <ATen/core/Tensor.h>
#include <Python.h>
#include <torch/library.h>

void add_one_on_gpu(float *values, int count);

static at::Tensor add_one(const at::Tensor &input)
{
    // This takes a string stream, and an exception that torch catches.
    TORCH_CHECK(input.dim() == 1, "add_one takes 1 dimension, not ", input.dim());
    at::Tensor result = input.clone();
    float *values = result.data_ptr<float>();
    if (result.is_cuda())
        add_one_on_gpu(values, result.numel());
    else
        for (int i = 0; i < result.numel(); i++)
            values[i] += 1;
    return result;
}

TORCH_LIBRARY(increment, library)
{
    library.def("add_one", add_one);
}

PyMODINIT_FUNC PyInit_increment()
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "increment"};
    return PyModule_Create(&definition);
}
