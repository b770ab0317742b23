// The rows of a log in the file's order: which are data, and what to say of the others.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/data/calendar.hpp"
#include "oplearn/data/time_series.hpp"
#include "oplearn/io/csv_layout.hpp"
#include "oplearn/io/log_options.hpp"
#include "oplearn/io/plain_rows.hpp"
#include "oplearn/io/time_column.hpp"

namespace oplearn::detail {

/// Lines of one kind, for a note.
struct LineTally {
  Index count = 0, first_line = 0;
  std::string first_cell;

  void add(Index line, const Cells& cells) {
    if (count++ > 0) return;
    first_line = line;
    first_cell = excerpt(*std::find_if(cells.begin(), cells.end() - 1, [](auto cell) { return !cell.empty(); }), 30);
  }
  std::string place() const { return text(count > 1 ? ", first" : "", " at line ", first_line, " (", first_cell, ")"); }
};

/// Reads the rows of a log in the file's order.
template <class Scalar>
class LogReader {
 public:
  LogReader(const CsvText& bytes, const LogOptions& options)
      : layout_(bytes, options.separator, options.decimal, options.header_line),
        time_(layout_, options),
        cursor_(layout_.body()),
        timed_(!time_.columns().empty()) {
    require(layout_.doubtful_line == 0, "line ", layout_.doubtful_line,
            " may be a header or data with a bad cell; mend it, or say '--header-line ", layout_.doubtful_line, "'");
    choose_channels(options.columns);
    // Rows that leave most cells off must not turn a small file into a huge table.
    const Index most_rows = (8 * bytes.size() + (1 << 20)) / std::max<Index>(1, std::ssize(sources_));
    log_.values = large_matrix<Scalar>(std::min(cursor_.rest().count_lines(), most_rows), std::ssize(sources_));
    if (timed_) log_.times.reserve(log_.values.rows());
    prefer_huge_pages(log_.times.data(), log_.times.capacity() * sizeof(double));
  }

  /// Threads look ahead for plain rows in pieces of this many bytes. Without any, every row is read by itself.
  TimeSeries<Scalar> read(Index piece = PlainRows<Scalar>::usual_piece) && {
    PlainRows<Scalar> plain(layout_, time_, sources_, piece);
    read_row();  // it sets the clock
    while (cursor_.rest().size() > 0) {
      cursor_.fill();
      const Index changes = time_.clock_changes();
      const Index end = plain.scan(cursor_.rest());
      do {
        const auto run = plain.run_at(cursor_.rest().place());
        read_row();
        if (run && time_.clock_changes() == changes) take_run(*run);
      } while (cursor_.rest().place() < end);
    }
    if (!timed_) drop_footer();
    if (rows_ == 0 && timed_ && skipped_.count > 0) refuse_time(skipped_.first_line, skipped_.first_cell);
    require(rows_ > 0, "there are no rows of numbers");
    log_.values.conservativeResize(rows_, Eigen::NoChange);
    log_.calendar = time_.calendar();
    log_.clock = time_.clock();
    write_notes();
    return std::move(log_);
  }

 private:
  void read_row() {
    if (!cursor_.next(cells_) || (cursor_.ends_open() && leave_out_cut_line())) return;
    if (timed_ ? take_timed_row() : take_plain_row()) read_values();
  }

  /// The plain rows between two others. Those two are read by themselves, which keeps the tallies as they should be.
  void take_run(const typename PlainRows<Scalar>::Run& run) {
    if (run.rows > log_.values.rows() - rows_) return;
    std::copy_n(run.values, run.rows * log_.values.cols(), log_.values.data() + rows_ * log_.values.cols());
    if (timed_) log_.times.insert(log_.times.end(), run.times, run.times + run.rows);
    for (Index row = rows_; untimed_ > 0 && row < rows_ + run.rows; ++row) log_.file_rows.push_back(row + untimed_);
    rows_ += run.rows;
    cursor_.skip(run.last_place - cursor_.rest().place(), run.rows);
  }

  void choose_channels(const std::vector<std::string>& wanted) {
    std::vector<bool> chosen(layout_.names.size(), wanted.empty());
    for (const Index column : time_.columns()) chosen[column] = false;
    for (const std::string& name : wanted) chosen[find_column(layout_.names, name)] = true;
    for (Index column = 0; column < std::ssize(chosen); ++column) {
      if (!chosen[column]) continue;
      sources_.push_back(column);
      log_.names.push_back(layout_.names[column]);
    }
    require(!sources_.empty(), "there is no column beside the time; if the cells were not told apart, say --separator");
    log_.faults.resize(sources_.size());
    fault_rows_.resize(sources_.size());
  }

  [[noreturn]] void refuse_time(Index line, const std::string& shown) const {
    fail("line ", line, ": ", shown, " in ", list_names(layout_.names, time_.columns()), " is not a time; ",
         remedy_for_time(shown));
  }

  /// The least and the greatest length of the cells above the row's last, in the first rows and in the one before.
  std::pair<std::size_t, std::size_t> lengths_above() const {
    const Index column = std::ssize(cells_) - 1;
    std::size_t least = cell_at(previous_, column).size(), greatest = least;
    for (const SampledRow& row : layout_.sample) {
      if (row.line >= cursor_.line() || row.kind(column) != CellKind::number) continue;
      least = std::min(least, row.cells[column].size());
      greatest = std::max(greatest, row.cells[column].size());
    }
    return {least, greatest};
  }

  /// The channel of the row's last cell, or -1.
  Index last_channel() const {
    const auto found = std::lower_bound(sources_.begin(), sources_.end(), std::ssize(cells_) - 1);
    return found != sources_.end() && *found == std::ssize(cells_) - 1 ? found - sources_.begin() : -1;
  }

  /// Whether the last cell has an open quote, or is a number that is shorter than any above it.
  bool last_cell_seems_cut() const {
    const std::string_view cell = cells_.back();
    if (cell.starts_with('"')) return true;
    return rows_ >= 3 && !cell.empty() && kind_of(cell_at(previous_, std::ssize(cells_) - 1)) == CellKind::number &&
           !is_letter(cell.front()) && cell.size() < lengths_above().first;
  }

  /// A last line without a line end may be one that the logger was still writing.
  bool leave_out_cut_line() {
    if (rows_ == 0 || filled_width(cells_) == 0 || is_comment(cells_) || has_label()) return false;
    const bool used = last_channel() >= 0;
    if (cells_.size() < previous_.size() || (used && last_cell_seems_cut())) {
      last_line_note_ = text("left out line ", cursor_.line(), ", the last, which seems cut off at ",
                             excerpt(cells_.back()), "; if it is whole, give it a line end");
      return true;
    }
    if (used && kind_of(cells_.back()) == CellKind::number && cells_.back().size() < lengths_above().second) {
      last_line_note_ = text("the last line has no line end; its ", excerpt(cells_.back()), " is taken as whole");
    }
    return false;
  }

  /// A row without a time is left out, unless it looks like data with a damaged time: one with digits anywhere, or a
  /// word between rows of data.
  bool take_timed_row() {
    const double time = time_.read(cells_, cursor_.line());
    if (!std::isnan(time)) {
      if (worded_.count > 0) refuse_time(worded_.first_line, worded_.first_cell);
      log_.times.push_back(time);
      return true;
    }
    if (filled_width(cells_) == 0) return false;
    const bool header = cells_ == layout_.header;
    if (header) worded_.count = 0;  // those were the titles of another export
    const auto has_number = [&](Index column) { return kind_of(cell_at(cells_, column)) == CellKind::number; };
    if (!header && !is_comment(cells_) && std::any_of(sources_.begin(), sources_.end(), has_number)) {
      std::string stamp;
      for (const Index column : time_.columns()) stamp.append(cell_at(cells_, column)) += ' ';
      if (is_digit(stamp.front()) || std::count_if(stamp.begin(), stamp.end(), is_digit) > 5) {
        refuse_time(cursor_.line(), excerpt(trim(stamp)));
      }
      if (!means_missing(trim(stamp)) && !names_summary(stamp) && !names_summary(cells_.front())) {
        worded_.add(cursor_.line(), {trim(stamp)});
      }
      // It still counts as a data row.
      for (Index row = std::ssize(log_.file_rows); row < rows_; ++row) log_.file_rows.push_back(row + untimed_);
      ++untimed_;
    }
    skipped_.add(cursor_.line(), cells_);
    return false;
  }

  /// Whether the row has words where the others begin their numbers, or calls itself a summary.
  bool has_label() const {
    if (layout_.key > 0 && is_summary_word(cells_.front())) return true;
    const std::string_view key = cell_at(cells_, layout_.key);
    if (key.empty()) return std::ssize(cells_) <= layout_.key;
    // A full row that starts with a digit is data, good or bad.
    if (is_digit(key.front()) && cells_.size() >= layout_.names.size()) return false;
    return kind_of(key) == CellKind::word;
  }

  /// Without times, a row of empty cells must stay: it is a sample that is missing.
  bool take_plain_row() {
    const bool empty = filled_width(cells_) == 0;
    if (empty && (rows_ == 0 || (cells_.size() == 1 && layout_.names.size() > 1))) return false;
    const bool labelled = !empty && has_label();
    if (is_comment(cells_) || (labelled && cells_ == layout_.header)) {
      skipped_.add(cursor_.line(), cells_);
      return false;
    }
    if (labelled) footer_.add(cursor_.line(), cells_);
    if (!labelled && !empty) {
      data_rows_ = rows_ + 1;
      footer_.count = 0;
    }
    return true;
  }

  /// Rows at the end that have a word where the others begin their numbers are totals or remarks.
  void drop_footer() {
    rows_ = data_rows_;
    for (std::size_t channel = 0; channel < sources_.size(); ++channel) {
      if (fault_rows_[channel] >= rows_) log_.faults[channel].clear();
    }
  }

  /// Too many cells shift the values to other columns, and between spaces so do too few.
  void check_width() {
    const Index width = std::ssize(layout_.names);
    if (std::ssize(cells_) > width && filled_width(cells_) > width && footer_.count == 0) {
      fail("line ", cursor_.line(), " has ", filled_width(cells_), " cells but the table has ", width,
           " columns; mend it, or see --separator and --header-line");
    }
    if (std::ssize(cells_) < width) {
      if (filled_width(cells_) > 0 && footer_.count == 0) pending_short_.add(cursor_.line(), cells_);
      cut_channel_ = pending_short_.count == 1 && last_cell_seems_cut() ? last_channel() : -1;
    } else if (pending_short_.count > 0) {
      require(cursor_.separator() != ' ', "line ", pending_short_.first_line, " has fewer than ", width,
              " cells, and spaces do not show which are missing; write NaN in their place");
      if (cut_channel_ >= 0) {  // a lone short row, as a logger leaves when it is switched off
        log_.values(rows_ - 1, cut_channel_) = missing<Scalar>;
        if (fault_rows_[cut_channel_] == rows_ - 1) log_.faults[cut_channel_].clear();
        ++cut_cells_;
      }
      if (short_.count == 0) {
        short_ = pending_short_;
      } else {
        short_.count += pending_short_.count;
      }
      pending_short_.count = 0;
    }
  }

  void read_values() {
    check_width();
    require(rows_ < log_.values.rows(), "most rows leave off most of the ", layout_.names.size(), " columns");
    Scalar* const values = &log_.values(rows_, 0);
    for (std::size_t channel = 0; channel < sources_.size(); ++channel) {
      const std::string_view cell = cell_at(cells_, sources_[channel]);
      const double number = parse_number(cell, layout_.mark);
      const bool fits = std::abs(number) <= std::numeric_limits<Scalar>::max();
      values[channel] = fits ? static_cast<Scalar>(number) : read_word(cell, channel);
    }
    if (untimed_ > 0) log_.file_rows.push_back(rows_ + untimed_);
    ++rows_;
    cells_.swap(previous_);
    previous_storage_ = cursor_.rest().storage();
  }

  Scalar read_word(std::string_view cell, std::size_t channel) {
    if (cell.empty()) return missing<Scalar>;
    const double state = parse_switch(cell);
    if (std::isnan(state) && log_.faults[channel].empty() && !means_missing(cell)) {
      log_.faults[channel] = text("line ", cursor_.line(), ": ", excerpt(cell), " in column ",
                                  excerpt(log_.names[channel]), ' ', why_no_number(cell, layout_.mark));
      fault_rows_[channel] = rows_;
    }
    return static_cast<Scalar>(state);
  }

  void write_notes() {
    const auto note = [&](bool applies, const auto&... parts) {
      if (applies) log_.notes.push_back(text(parts...));
    };
    note(layout_.lines_left_out > 0, "left out ", counted(layout_.lines_left_out, "line"), " above the data");
    note(layout_.header.empty(), "there is no header, so the columns are numbered from 1");
    note(!time_.note().empty(), time_.note());
    note(skipped_.count > 0, "left out ", counted(skipped_.count, "line"), timed_ ? " without a time" : " of text",
         skipped_.place());
    note(footer_.count > 0, "left out ", counted(footer_.count, "line"), " below the data", footer_.place());
    note(short_.count > 0, "the last cells are missing in ", counted(short_.count, "row"), short_.place(),
         cut_cells_ > 0 ? text("; left out ", counted(cut_cells_, "number"), " that seemed cut off there") : "");
    note(pending_short_.count > 0, "the log ends in ", counted(pending_short_.count, "row"), " with fewer cells",
         pending_short_.place(), "; remove such a row if it was cut off and holds no planned inputs");
    note(!last_line_note_.empty(), last_line_note_);
    const auto& settings = log_.clock.settings;
    note(settings.size() > 1, "the offset from UTC changes ", counted(std::ssize(settings) - 1, "time"),
         "; no row is lost by that");
  }

  CsvLayout layout_;
  TimeColumn time_;
  CsvCursor cursor_;
  bool timed_;
  Cells cells_, previous_;
  CsvText::Storage previous_storage_;
  TimeSeries<Scalar> log_;
  std::vector<Index> sources_;     // each channel's column in the file
  std::vector<Index> fault_rows_;  // each channel's first bad row
  Index rows_ = 0, data_rows_ = 0, untimed_ = 0;
  Index cut_channel_ = -1, cut_cells_ = 0;
  LineTally skipped_, worded_, footer_, short_, pending_short_;
  std::string last_line_note_;
};

}  // namespace oplearn::detail
