// Scores a clip, simulates it into a dataset, reads that back, and steps a batch by hand.
#include <tumble/tumble.h>

#include <iostream>

int main(int count, char** words) try {
  if (count != 3) {
    std::cerr << "usage: hello CLIP OUT.h5\n";
    return 2;
  }
  const std::string clip = words[1];
  std::cout << "score " << tumble::score({.inputs = {clip}})[0].score << "\n";

  const tumble::RunResult made =
      tumble::run({.inputs = {clip}, .output = words[2], .flags = {{"episodes", "8"}}});
  std::cout << "episodes " << made.episodes << "\n";

  const tumble::Episode episode = tumble::Dataset(words[2]).episode(0);
  const tumble::Array forces = episode.frames("ground_force");  // [frame][body][x y z]
  double upward = 0;
  for (std::size_t i = 2; i < forces.values.size(); i += 3) {
    upward += forces.values[i];
  }
  std::cout << "mean_ground_force " << upward / episode.length() << "\n";

  tumble::Simulator limp({.inputs = {clip}, .preset = "drop"}, 64);
  limp.step(60);
  std::cout << "pelvis_height " << limp.field("body_pos").values[2] << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
