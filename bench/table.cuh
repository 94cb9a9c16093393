// Results with a column for each allocator, printed as Markdown or drawn as SVG.
#ifndef BENCH_TABLE_CUH
#define BENCH_TABLE_CUH

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

struct cell {
    double rate; // 0 if it is not one
    std::string text;
};

inline cell not_run()
{
    return {0, "not run"};
}

inline std::string figure(double value, const char *format = "%.3g")
{
    char text[32];
    std::snprintf(text, sizeof text, format, value);
    return text;
}

inline std::string as_xml(const std::string &text)
{
    std::string escaped;
    for (const char character : text)
        escaped += character == '<'   ? "&lt;"
                   : character == '&' ? "&amp;"
                                      : std::string(1, character);
    return escaped;
}

class table
{
  public:
    void begin_column(const std::string &name)
    {
        names.push_back(name);
        next = 0;
    }

    // Every column adds the same rows in the same order.
    void add(const std::string &label, const cell &value)
    {
        if (next == rows.size())
            rows.push_back({label, {}});
        rows[next++].cells.push_back(value);
    }

    void print() const
    {
        std::string head = "| |", rule = "|---|";
        for (const std::string &name : names) {
            head += " " + name + " |";
            rule += "---|";
        }
        std::printf("%s\n%s\n", head.c_str(), rule.c_str());
        for (const row &each : rows) {
            std::printf("| %s |", each.label.c_str());
            for (const cell &value : each.cells)
                std::printf(" %s |", value.text.c_str());
            std::puts("");
        }
        std::puts("");
        std::fflush(stdout);
    }

    // A line for each row of rates, with a dot for each allocator, on a logarithmic axis.
    void draw(std::FILE *file, const std::string &title) const
    {
        const auto has_rates = [](const row &each) { return each.cells.front().rate != 0; };
        const int bottom = TOP + STEP * int(std::count_if(rows.begin(), rows.end(), has_rates));
        std::fprintf(file,
                     "<svg xmlns='http://www.w3.org/2000/svg' width='820' height='%d' "
                     "font-family='sans-serif' font-size='13'>\n"
                     "<rect width='100%%' height='100%%' fill='white'/>\n<text x='16' y='24' "
                     "font-size='15'>%s</text>\n",
                     bottom + 30, as_xml(title).c_str());
        for (int power = LEAST_POWER; power <= GREATEST_POWER; power++)
            std::fprintf(file,
                         "<path d='M%.0f %dV%d' stroke='#ccc'/><text x='%.0f' y='%d' "
                         "text-anchor='middle'>%g</text>\n",
                         x_of(power), TOP - STEP / 2, bottom - STEP / 2, x_of(power), bottom + 6,
                         std::pow(10.0, power));
        for (size_t column = 0; column < names.size(); column++) {
            draw_dot(file, column, LEFT + 135.0 * double(column), 48);
            std::fprintf(file, "<text x='%zu' y='52'>%s</text>\n", LEFT + 10 + 135 * column,
                         as_xml(names[column]).c_str());
        }
        int y = TOP;
        for (const row &each : rows) {
            if (!has_rates(each))
                continue;
            std::fprintf(file,
                         "<text x='16' y='%d'>%s</text><path d='M%d %dH%.0f' stroke='#eee'/>\n",
                         y + 4, each.label.c_str(), LEFT, y, x_of(GREATEST_POWER));
            for (size_t column = names.size(); column-- != 0;)
                if (each.cells[column].rate != 0)
                    draw_dot(file, column, x_of(std::log10(each.cells[column].rate)), y);
            y += STEP;
        }
        std::fputs("</svg>\n", file);
    }

  private:
    enum { LEFT = 130, TOP = 84, STEP = 26, DECADE = 110, LEAST_POWER = -4, GREATEST_POWER = 2 };

    struct row {
        std::string label;
        std::vector<cell> cells;
    };

    static double x_of(double power)
    {
        return LEFT + DECADE * (std::max<double>(power, LEAST_POWER) - LEAST_POWER);
    }

    static void draw_dot(std::FILE *file, size_t column, double x, int y)
    {
        static const char *const colours[] = {"#0060c0", "#80b8f0", "#c03020", "#909090",
                                              "#e09000"};
        std::fprintf(file, "<circle cx='%.1f' cy='%d' r='%d' fill='%s'/>\n", x, y,
                     column == 0 ? 6 : 5, colours[column % 5]);
    }

    std::vector<std::string> names;
    std::vector<row> rows;
    size_t next = 0;
};

#endif
