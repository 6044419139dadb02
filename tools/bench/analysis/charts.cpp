// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/analysis/series.hpp"
#include "common/statistics.hpp"

namespace strait::bench {
namespace {

constexpr double kWidth = 860;
constexpr double kTop = 36;
constexpr double kLetter = 6.8; // a letter's width, roughly
constexpr double kLongestColumn = 280;
// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#999999", "#d55e00", "#009e73",
                              "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

const char *colour(std::size_t index) {
    return kColours.at(index % kColours.size());
}

// Grey is for bars that stand back. Beyond the others, each hue is the golden angle further on.
std::string line_colour(std::size_t index) {
    if (index + 1 < kColours.size())
        return colour(index == 0 ? 0 : index + 1);
    return fmt::format("hsl({:.2f},70%,{}%)", std::fmod(static_cast<double>(index) * 137.508, 360),
                       index % 2 == 0 ? 30 : 50);
}

double width_of(const std::string &text) {
    return kLetter * static_cast<double>(text.size());
}

// Never within a character.
std::string shortened(const std::string &text, double width) {
    auto end = static_cast<std::size_t>(std::max(width, 0.0) / kLetter);
    if (text.size() <= end)
        return text;
    if (end < 4)
        return "";
    for (end--; end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80;)
        end--;
    return text.substr(0, end) + "…";
}

std::string text_at(double x, double y, std::string_view text, std::string_view attributes = "") {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)"
                       "\n",
                       x, y, attributes, escape_markup(text));
}

std::string box(double x, double y, double width, double height, std::string_view fill,
                std::string_view tip) {
    return fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)"
        "\n",
        x, y, width, height, fill, escape_markup(tip));
}

std::string rule(double x1, double x2, double y, const char *stroke) {
    return fmt::format(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="{}"/>)"
                       "\n",
                       x1, y, x2, stroke);
}

// On white, so that it can be read on a dark page too.
std::string canvas(const std::string &title, double height, const std::string &body) {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" )"
        R"(role="img" font-family="sans-serif" font-size="12" fill="#222">)"
        "\n{2}{3}{4}</svg>\n",
        kWidth, height, box(0, 0, kWidth, height, "#fff", title),
        text_at(8, 20, shortened(title, kWidth * 0.85), R"(font-size="14" font-weight="bold")"),
        body);
}

// 1, 2 or 5 times a power of ten, for about five lines.
double grid_step(double highest) {
    const double power = std::pow(10, std::floor(std::log10(highest / 5)));
    for (const double factor : {1.0, 2.0, 5.0})
        if (highest / (factor * power) <= 8)
            return factor * power;
    return 10 * power;
}

struct Plot {
    static constexpr double kLeft = 130;
    static constexpr double kRight = kWidth - 20;
    static constexpr double kBottom = kTop + 300;
    std::size_t columns;
    double highest;

    [[nodiscard]] double x(std::size_t column) const {
        return kLeft + (static_cast<double>(column) + 0.5) * (kRight - kLeft) /
                           static_cast<double>(columns);
    }
    [[nodiscard]] double y(double value) const {
        return kBottom - value / highest * (kBottom - kTop - 8);
    }
};

std::string draw_axes(const Plot &plot, const Words &columns) {
    std::string body;
    const double step = grid_step(plot.highest);
    for (int line = 0; line * step <= plot.highest; line++)
        body += rule(Plot::kLeft, Plot::kRight, plot.y(line * step), "#ddd") +
                text_at(Plot::kLeft - 6, plot.y(line * step) + 4,
                        line == 0 ? "0" : format_figure(line * step), R"(text-anchor="end")");
    for (std::size_t i = 0; i < columns.size(); i += 1 + columns.size() / 32)
        body += text_at(
            0, 0, shortened(columns[i], kLongestColumn),
            fmt::format(R"svg(text-anchor="end" transform="translate({:.1f} {}) rotate(-60)")svg",
                        plot.x(i), Plot::kBottom + 14));
    return body;
}

std::string draw_track(const Plot &plot, const Track &track, const std::string &stroke) {
    std::string path;
    std::string dots;
    for (const auto &[column, value] : track.values) {
        const bool joined = column > 0 && track.values.contains(column - 1);
        path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', plot.x(column), plot.y(value));
        dots += box(plot.x(column) - 2.5, plot.y(value) - 2.5, 5, 5, stroke,
                    track.name + ": " + format_figure(value));
    }
    return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="1.5"/>)"
                       "\n{}",
                       path, stroke, dots);
}

// Below the plot, where a name has the whole width. Returns the height that it ends at.
double draw_legend(const std::vector<Track> &tracks, double y, std::string &body) {
    double x = 8;
    for (std::size_t i = 0; i < tracks.size(); i++) {
        const double width = 36 + width_of(tracks[i].name);
        if (x > 8 && x + width > kWidth) {
            x = 8;
            y += 20;
        }
        // A name that is wider than the chart is set narrower.
        const std::string fit =
            width > kWidth
                ? fmt::format(R"(textLength="{}" lengthAdjust="spacingAndGlyphs")", kWidth - 36)
                : "";
        body += box(x, y, 12, 12, line_colour(i), tracks[i].name) +
                text_at(x + 18, y + 11, tracks[i].name, fit);
        x += width;
    }
    return y + 24;
}

// A frame covers the samples from `start` to `end`.
struct Frame {
    std::string name;
    std::size_t depth;
    double start;
    double end;
};

// An interrupt that comes to an idle CPU is work, and stays without the idle loop below it.
Words busy_frames(const std::string &stack) {
    constexpr std::size_t kDeepest = 64;
    Words frames = split(stack, ';');
    if (!frames.empty() && frames[0].starts_with("swapper")) {
        const auto work =
            std::find_if(frames.begin() + 1, frames.end(), [](const std::string &name) {
                return std::ranges::any_of(
                    std::array{"asm_", "_interrupt", "softirq", "el1h_64_irq", "handle_irq",
                               "do_IRQ", "ret_from_intr", "flush_smp_call", "schedule_idle",
                               "[rare stacks]"},
                    [&](const char *sign) { return name.find(sign) != std::string::npos; });
            });
        frames.erase(work == frames.end() ? frames.begin() : frames.begin() + 1, work);
    }
    frames.resize(std::min(frames.size(), kDeepest));
    return frames;
}

// Sorted stacks that share their outer frames are neighbours, so one pass will do.
std::vector<Frame> lay_out(const std::map<Words, double> &stacks) {
    std::vector<Frame> closed;
    std::vector<Frame> open;
    double done = 0;
    const auto close_down_to = [&](std::size_t kept) {
        for (; open.size() > kept; open.pop_back())
            closed.emplace_back(open.back()).end = done;
    };
    for (const auto &[frames, samples] : stacks) {
        close_down_to(static_cast<std::size_t>(
            std::ranges::mismatch(open, frames, {}, &Frame::name).in1 - open.begin()));
        while (open.size() < frames.size())
            open.push_back({frames[open.size()], open.size(), done, done});
        done += samples;
    }
    close_down_to(0);
    return closed;
}

std::string draw_frame(const Frame &frame, double total) {
    const double scale = (kWidth - 16) / total;
    const double width = (frame.end - frame.start) * scale;
    const double y = kTop + 16 * static_cast<double>(frame.depth);
    const std::size_t hue = std::hash<std::string>()(frame.name) % 45;
    return box(8 + frame.start * scale, y, width - 0.5, 15, fmt::format("hsl({},90%,68%)", hue + 5),
               fmt::format("{}: {:.1f}%", frame.name, 100 * (frame.end - frame.start) / total)) +
           text_at(11 + frame.start * scale, y + 11.5, shortened(frame.name, width - 4),
                   R"(pointer-events="none")");
}

} // namespace

std::string escape_markup(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text))
        if (std::string_view("&<>\"'").find(letter) != std::string_view::npos)
            escaped += fmt::format("&#{};", static_cast<int>(letter));
        else
            escaped += letter;
    return escaped;
}

std::string bar_chart(const std::string &title, const std::vector<Bar> &bars, double full) {
    double left = 0;
    for (const Bar &bar : bars) {
        full = std::max(full, std::ranges::max(bar.values));
        left = std::max(left, std::min(560.0, 28 + width_of(bar.name)));
    }
    if (full <= 0 || bars.empty())
        return "";
    const double scale = (kWidth - left - 90) / full;

    std::string body;
    std::string group;
    double y = kTop;
    for (const Bar &bar : bars) {
        if (std::exchange(group, bar.group) != bar.group) {
            body += text_at(8, y + 18, bar.group, R"(font-weight="bold")");
            y += 26;
        }
        const double value = median(bar.values);
        const auto [low, high] = std::ranges::minmax(bar.values);
        body += text_at(left - 6, y + 12, shortened(bar.name, left - 14), R"(text-anchor="end")") +
                box(left, y, value * scale, 16, colour(bar.colour), bar.name) +
                rule(left + low * scale, left + high * scale, y + 8, "#000") +
                text_at(left + high * scale + 6, y + 12, format_figure(value));
        y += 20;
    }
    return canvas(title, y + 8, body);
}

std::string line_chart(const std::string &title, const Words &columns,
                       const std::vector<Track> &tracks) {
    Plot plot{columns.size(), 0};
    for (const Track &track : tracks)
        for (const auto &[column, value] : track.values)
            plot.highest = std::max(plot.highest, value);
    if (plot.highest <= 0)
        return "";

    std::string body = draw_axes(plot, columns);
    for (std::size_t i = 0; i < tracks.size(); i++)
        body += draw_track(plot, tracks[i], line_colour(i));
    const double names =
        std::min(width_of(std::ranges::max(columns, {}, width_of)), kLongestColumn);
    const double height = draw_legend(tracks, Plot::kBottom + 30 + 0.9 * names, body);
    return canvas(title, height, body);
}

// It hangs from the top, and is only as deep as frames of a percent or more reach.
std::string flame_graph(const std::string &title, const Figures &stacks) {
    std::map<Words, double> busy;
    double total = 0;
    for (const auto &[stack, samples] : stacks) {
        if (const Words frames = busy_frames(stack); !frames.empty() && samples > 0) {
            busy[frames] += samples;
            total += samples;
        }
    }
    const std::vector<Frame> frames = lay_out(busy);
    std::size_t rows = 0;
    for (const Frame &frame : frames)
        if (frame.depth == 0 || frame.end - frame.start >= total / 100)
            rows = std::max(rows, frame.depth + 1);

    std::string body;
    for (const Frame &frame : frames)
        if (frame.depth < rows && frame.end - frame.start >= total / kWidth)
            body += draw_frame(frame, total);
    return rows == 0 ? "" : canvas(title, kTop + 8 + 16 * static_cast<double>(rows), body);
}

} // namespace strait::bench
