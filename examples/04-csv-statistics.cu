// Parses a CSV file on the GPU, and writes each row's label, count, least, greatest and mean.
// The first line is a header, and the first column a label. Empty cells and NaN are not counted.
// With no file it makes up a large one.
//
//     nvcc 04-csv-statistics.cu $(pkg-config --cflags --libs libcuddev) -o statistics
//     ./statistics [FILE]
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuddev.h>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

enum { THREADS = 256, MADE_UP_ROWS = 200000, ROOM_FOR_RESULTS = 128, BYTE_ORDER_MARK_BYTES = 3 };

struct row {
    const char *first, *last;
    char *output;
    int written;
    int columns;
    int bad_column; // counted from 1
    cuddev_status status;
};

struct field {
    const char *first, *last;
};

// Steps past a field and its delimiter. The field comes without its quotes and its padding.
__host__ __device__ static field take_field(const char *&at, const char *last, char delimiter)
{
    field taken = {at, at};
    for (bool quoted = false; at != last && (quoted || *at != delimiter); at++)
        quoted = quoted != (*at == '"');
    taken.last = at;
    at += at != last;
    while (taken.first != taken.last && (cuddev_isspace(*taken.first) || *taken.first == '"'))
        taken.first++;
    while (taken.first != taken.last && (cuddev_isspace(taken.last[-1]) || taken.last[-1] == '"'))
        taken.last--;
    return taken;
}

__host__ __device__ static int count_columns(const char *at, const char *last, char delimiter)
{
    int columns = 1;
    for (bool quoted = false; at != last; at++) {
        quoted = quoted != (*at == '"');
        columns += !quoted && *at == delimiter;
    }
    return columns;
}

__host__ __device__ static void summarise(row &line, char delimiter)
{
    const char *at = line.first;
    line.columns = count_columns(at, line.last, delimiter);
    const field label = take_field(at, line.last, delimiter);
    double least = HUGE_VAL, greatest = -HUGE_VAL, sum = 0;
    int count = 0;
    for (int column = 2; at != line.last; column++) {
        const field cell = take_field(at, line.last, delimiter);
        if (cell.first == cell.last)
            continue;
        double value = 0;
        const cuddev_from_chars_result read = cuddev_from_chars_f64(cell.first, cell.last, &value);
        line.status = read.end == cell.last ? read.status : CUDDEV_ERROR_NO_NUMBER;
        if (line.status != CUDDEV_OK) {
            line.bad_column = column;
            return;
        }
        if (std::isnan(value))
            continue;
        least = fmin(least, value);
        greatest = fmax(greatest, value);
        sum += value;
        count++;
    }
    if (count == 0 && label.first == label.last)
        return;

    // The label is copied as it stands, so its quotes still protect it.
    const char *label_end = line.first;
    take_field(label_end, line.last, delimiter);
    const int label_length = int(label_end - line.first) - (label_end[-1] == delimiter);
    char *out = line.output, *end = out + label_length + ROOM_FOR_RESULTS;
    out += cuddev_snprintf(out, size_t(end - out), "%.*s%c%d%c", label_length, line.first,
                           delimiter, count, delimiter);
    if (count != 0)
        out = cuddev_to_chars_f64(out, end, least).end;
    *out++ = delimiter;
    if (count != 0)
        out = cuddev_to_chars_f64(out, end, greatest).end;
    *out++ = delimiter;
    if (count != 0)
        out += cuddev_snprintf(out, size_t(end - out), "%.10g", sum / count);
    *out++ = '\n';
    line.written = int(out - line.output);
}

static __global__ void summarise_all(row *rows, size_t count, char delimiter)
{
    const size_t index = size_t(blockIdx.x) * THREADS + threadIdx.x;
    if (index < count)
        summarise(rows[index], delimiter);
}

[[noreturn]] static void stop(const std::string &message)
{
    std::fprintf(stderr, "%s\n", message.c_str());
    std::exit(1);
}

static std::string make_up()
{
    std::string text = "station,pressure,dose,drift,spare\r\n";
    for (int index = 0; index < MADE_UP_ROWS; index++) {
        char line[160];
        cuddev_snprintf(line, sizeof line, "\"Site %d, north\",%.2f, %.16e,\"%+d\",%s\r\n", index,
                        1000 + 30 * std::sin(index), std::exp(index % 997 * 0.5), index % 41 - 20,
                        index % 3 == 0 ? "" : "1.9002704020673403e214");
        text += line;
    }
    return text;
}

static std::string load(const char *path)
{
    const std::ifstream file(path, std::ios::binary);
    std::ostringstream contents;
    if (!(contents << file.rdbuf()))
        stop(std::string(path) + " is empty, or cannot be read");
    if (contents.str().find('\0') != std::string::npos)
        stop(std::string(path) + " is not UTF-8 text. Save it as that.");
    return contents.str();
}

// Where each line starts, and last where the text ends. A line end in quotes belongs to its field.
static std::vector<size_t> find_lines(const std::string &text)
{
    std::vector<size_t> starts = {0};
    bool quoted = false;
    for (size_t at = 0; at < text.size(); at++) {
        if (text[at] == '"' && !quoted && at > BYTE_ORDER_MARK_BYTES &&
            cuddev_strchr(",;\t\r\n \"", text[at - 1]) == nullptr)
            stop("Row " + std::to_string(starts.size()) +
                 " has a quote inside a field. Double it, and quote the field.");
        quoted = quoted != (text[at] == '"');
        if ((!quoted && (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n'))) ||
            at + 1 == text.size())
            starts.push_back(at + 1);
    }
    if (quoted)
        stop("A quote is never closed.");
    return starts;
}

// Where names hold commas without quotes, the delimiter is something else.
static char find_delimiter(const char *header, const char *last)
{
    for (const char delimiter : {'\t', ';', ','})
        if (count_columns(header, last, delimiter) > 1)
            return delimiter;
    stop("The first line must be a header, with commas, semicolons or tabs between its names.");
}

// Without a GPU the same code runs on the CPU, in plain memory.
template <class T> static T *allocate(size_t count, bool on_gpu)
{
    void *memory = on_gpu ? nullptr : std::malloc((count + 1) * sizeof(T));
    if (on_gpu ? cudaMallocManaged(&memory, (count + 1) * sizeof(T)) != cudaSuccess
               : memory == nullptr)
        stop("The file is too large.");
    return static_cast<T *>(memory);
}

static std::string process(const std::string &text, bool on_gpu)
{
    const std::vector<size_t> starts = find_lines(text);
    const char delimiter = find_delimiter(text.data(), text.data() + starts[1]);
    const int columns = count_columns(text.data(), text.data() + starts[1], delimiter);
    const size_t count = starts.size() - 2;
    char *input = allocate<char>(2 * text.size() + count * ROOM_FOR_RESULTS, on_gpu),
         *output = input + text.size();
    row *rows = allocate<row>(count, on_gpu);
    text.copy(input, text.size());
    for (size_t index = 0; index < count; index++) {
        const size_t first = starts[index + 1],
                     last = text.find_last_not_of("\r\n", starts[index + 2] - 1) + 1;
        rows[index] = {input + first,
                       input + std::max(first, last),
                       output + first + index * ROOM_FOR_RESULTS,
                       0,
                       0,
                       0,
                       CUDDEV_OK};
    }
    if (on_gpu) {
        summarise_all<<<unsigned(count / THREADS + 1), THREADS>>>(rows, count, delimiter);
        if (cudaDeviceSynchronize() != cudaSuccess || cudaPeekAtLastError() != cudaSuccess)
            stop(cudaGetErrorString(cudaGetLastError()));
    }

    std::string result = "label,count,least,greatest,mean\n";
    std::replace(result.begin(), result.end(), ',', delimiter);
    for (size_t index = 0; index < count; index++) {
        if (!on_gpu)
            summarise(rows[index], delimiter);
        if (rows[index].status != CUDDEV_OK)
            stop("Row " + std::to_string(index + 2) + ", column " +
                 std::to_string(rows[index].bad_column) + ": " +
                 cuddev_strerror(rows[index].status) + ". Write numbers as 1234.5 or 1.2345e3.");
        if (rows[index].written != 0 && rows[index].columns != columns)
            stop("Row " + std::to_string(index + 2) + " has " +
                 std::to_string(rows[index].columns) + " columns, and the header " +
                 std::to_string(columns) + ". Write numbers without commas.");
        result.append(rows[index].output, size_t(rows[index].written));
    }
    for (void *memory : {static_cast<void *>(input), static_cast<void *>(rows)})
        on_gpu ? void(cudaFree(memory)) : std::free(memory);
    return result;
}

int main(int argc, char **argv)
{
    const std::string text = argc > 1 ? load(argv[1]) : make_up();
    const bool on_gpu = cudaFree(nullptr) == cudaSuccess;
    const std::string result = process(text, on_gpu);
    if (!on_gpu)
        std::fputs("No kernel ran, because there is no usable GPU. The CPU did the work.\n",
                   stderr);
    std::fputs(argc > 1 ? result.c_str() : result.substr(0, result.find("\"Site 3,")).c_str(),
               stdout);
    if (argc > 1 || !on_gpu)
        return 0;
    const bool same = result == process(text, false);
    std::printf("... and so on for %d rows. The CPU writes %s bytes.\n", int(MADE_UP_ROWS),
                same ? "the same" : "other");
    return !same;
}
