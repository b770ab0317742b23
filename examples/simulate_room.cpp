// Writes the log of a simulated room, to try the command on.
#include <iostream>
#include <oplearn/io/csv_writer.hpp>
#include <oplearn/problems/room.hpp>

int main(int argc, char** argv) {
  const char* path = argc > 1 ? argv[1] : "room.csv";
  const auto log = oplearn::simulate_room().log;
  oplearn::write_time_series(log, path);
  std::cout << "Wrote " << path << ": " << log.rows() << " rows of a simulated room, not of real measurements.\n";
}
