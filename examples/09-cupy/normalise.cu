// Compiled at run time by NVRTC. A thread for each field parses it, and prints it in one format.
#include <cuddev.h>

// A variadic function of one's own can pass its arguments on.
// NOLINTNEXTLINE(cert-dcl50-cpp)
static __device__ void print(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cuddev_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
}

// Fields and lines have fixed widths. A field that fills its width has no NUL, so it is copied.
extern "C" __global__ void normalise(cuddev_heap *heap, const char *fields, size_t field_width,
                                     size_t count, double *values, char *lines, size_t line_width)
{
    const size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= count)
        return;
    char *line = lines + index * line_width;
    auto *text = static_cast<char *>(cuddev_calloc(heap, field_width + 1, 1));
    if (text == nullptr) {
        cuddev_snprintf(line, line_width, "the heap is full");
        return;
    }
    memcpy(text, fields + index * field_width, field_width);

    char *end = nullptr;
    values[index] = cuddev_strtod(text, &end);
    if (end == text || *end != '\0')
        print(line, line_width, "%d: %s is no number, but begins with %.1f", int(index), text,
              values[index]);
    else
        cuddev_snprintf(line, line_width, "%d: %s is %.17g", int(index), text, values[index]);
    cuddev_free(heap, text);
}
