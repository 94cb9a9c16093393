// Reads and writes numbers as text, one to a thread, beside glibc on one core and an inexact loop.
#include "timing.cuh"

#include <chrono>
#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <string>

namespace
{

enum { VALUES = 1 << 24, HOST_VALUES = 1 << 20, THREADS = 256, SLOT = 32, ROUNDS = 11 };

// The texts are packed, as in a file, each followed by a line end. The host's values are repeated.
struct column {
    std::string text;
    std::vector<uint32_t> starts;
    std::vector<double> values;
};

column make_column(const char *format, const std::function<double()> &draw)
{
    column made;
    for (uint32_t index = 0; index < HOST_VALUES; index++) {
        char text[SLOT];
        made.starts.push_back(uint32_t(made.text.size()));
        made.values.push_back(draw());
        made.text.append(text, size_t(cuddev_snprintf(text, SLOT, format, made.values.back())));
    }
    const std::string once = made.text;
    for (uint32_t index = HOST_VALUES; index < VALUES; index++) {
        made.starts.push_back(made.starts[index - HOST_VALUES] + uint32_t(once.size()));
        made.values.push_back(made.values[index - HOST_VALUES]);
        if (index % HOST_VALUES == 0)
            made.text += once;
    }
    made.starts.push_back(uint32_t(made.text.size()));
    return made;
}

// What people write for themselves.
__device__ double inexact(const char *at, const char *last)
{
    const bool negative = at != last && *at == '-';
    double value = 0, scale = 1;
    for (at += negative; at != last && *at >= '0' && *at <= '9'; at++)
        value = value * 10 + (*at - '0');
    if (at != last && *at == '.') {
        for (at++; at != last && *at >= '0' && *at <= '9'; at++) {
            value = value * 10 + (*at - '0');
            scale *= 10;
        }
    }
    value /= scale;
    if (at != last && (*at == 'e' || *at == 'E')) {
        at++;
        const bool inverse = at != last && *at == '-';
        int exponent = 0;
        for (at += at != last && (inverse || *at == '+'); at != last && *at >= '0' && *at <= '9';
             at++)
            exponent = exponent * 10 + (*at - '0');
        value *= exp10(double(inverse ? -exponent : exponent));
    }
    return negative ? -value : value;
}

enum reader { BOUNDED, TERMINATED, INEXACT };

template <reader how>
__global__ void read_all(const char *text, const uint32_t *starts, double *values)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    const char *first = text + starts[index], *last = text + starts[index + 1] - 1;
    if (how == BOUNDED)
        cuddev_from_chars_f64(first, last, &values[index]);
    else
        values[index] = how == TERMINATED ? cuddev_strtod(first, nullptr) : inexact(first, last);
}

template <bool shortest>
__global__ void write_all(const double *values, char *slots, uint8_t *lengths)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    // Texts in a file begin at any alignment.
    char *first = slots + size_t(index) * SLOT + (shortest ? scramble(index) % 8 : 0);
    lengths[index] = uint8_t(
        shortest ? cuddev_to_chars_f64(first, first + CUDDEV_F64_CHARS, values[index]).end - first
                 : cuddev_snprintf(first, SLOT, "%d,%.3f", int(index), values[index]));
}

template <class Queue> double device_rate(const Queue &queue)
{
    std::vector<double> seconds(ROUNDS);
    for (double &each : seconds)
        each = seconds_on_device(queue);
    return VALUES / median(seconds) / 1e9;
}

template <class Call> double host_rate(const Call &call)
{
    const auto start = std::chrono::steady_clock::now();
    for (uint32_t index = 0; index < HOST_VALUES; index++)
        call(index);
    return HOST_VALUES /
           std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
               .count();
}

template <class T> void upload(const device_array<T> &to, const T *from, size_t count)
{
    must(cudaMemcpy(to.get(), from, count * sizeof(T), cudaMemcpyDefault));
}

template <class T> std::vector<T> download(const device_array<T> &from, size_t count)
{
    std::vector<T> items(count);
    must(cudaMemcpy(items.data(), from.get(), count * sizeof(T), cudaMemcpyDefault));
    return items;
}

void measure_reading(const column &data)
{
    const device_array<char> text(data.text.size());
    const device_array<uint32_t> starts(VALUES + 1);
    const device_array<double> values(VALUES);
    upload(text, data.text.data(), data.text.size());
    upload(starts, data.starts.data(), VALUES + 1);
    size_t wrong = 0;
    for (const auto kernel : {read_all<BOUNDED>, read_all<TERMINATED>, read_all<INEXACT>}) {
        if (wrong != 0)
            stop("a number was read wrongly");
        must(cudaMemset(values.get(), 0xff, VALUES * sizeof(double)));
        std::printf(" %.3g |", device_rate([&] {
                        kernel<<<VALUES / THREADS, THREADS>>>(text.get(), starts.get(),
                                                              values.get());
                    }));
        const std::vector<double> found = download(values, VALUES);
        for (uint32_t index = 0; index < VALUES; index++)
            wrong += found[index] != data.values[index];
    }
    std::printf(" %.0f%% | %.3g |", 100.0 * double(wrong) / VALUES, host_rate([&](uint32_t index) {
                    if (std::strtod(&data.text[data.starts[index]], nullptr) != data.values[index])
                        stop("glibc reads another number");
                }));
}

void measure_writing(const column &data, bool shortest)
{
    const device_array<double> values(VALUES);
    const device_array<char> slots(size_t(VALUES) * SLOT);
    const device_array<uint8_t> lengths(VALUES);
    upload(values, data.values.data(), VALUES);
    const auto kernel = shortest ? write_all<true> : write_all<false>;
    std::printf(" %.3g |", device_rate([&] {
                    kernel<<<VALUES / THREADS, THREADS>>>(values.get(), slots.get(), lengths.get());
                }));

    std::vector<char> expected(size_t(HOST_VALUES) * SLOT);
    std::printf(" %.3g |", host_rate([&](uint32_t index) {
                    char *slot = &expected[size_t(index) * SLOT];
                    if (shortest)
                        std::snprintf(slot, SLOT, "%.17g", data.values[index]);
                    else
                        std::snprintf(slot, SLOT, "%d,%.3f", int(index), data.values[index]);
                }));
    const std::vector<char> found = download(slots, expected.size());
    for (uint32_t index = 0; index < HOST_VALUES; index++) {
        const size_t at = size_t(index) * SLOT;
        const std::string text(&found[at + (shortest ? scramble(index) % 8 : 0)],
                               shortest ? CUDDEV_F64_CHARS : SLOT);
        if (shortest ? std::strtod(text.c_str(), nullptr) != data.values[index]
                     : std::strcmp(text.c_str(), &expected[at]) != 0)
            stop("a number was written wrongly");
    }
}

void measure(const char *name, const char *format, bool fits_fixed,
             const std::function<double()> &draw)
{
    const column data = make_column(format, draw);
    std::printf("| %s |", name);
    measure_reading(data);
    measure_writing(data, true);
    if (fits_fixed)
        measure_writing(data, false);
    std::puts(fits_fixed ? "" : " not run | not run |");
}

} // namespace

int main()
{
    if (!announce_gpu())
        return 0;
    std::puts("10^9 values a second\n\n"
              "| | from_chars | strtod | Inexact loop | which misreads | glibc strtod | to_chars | "
              "glibc %.17g | snprintf | glibc snprintf |\n"
              "|---|---|---|---|---|---|---|---|---|---|");
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> unit;
    measure("Prices", "%.2f\n", true, [&] { return double(random() % 1000000) / 100; });
    measure("17 digits, 0 to 1", "%.17g\n", true, [&] { return unit(random); });
    measure("17 digits, any exponent", "%.16e\n", false,
            [&] { return std::ldexp(2 * unit(random) - 1, int(random() % 2000) - 1000); });
}
