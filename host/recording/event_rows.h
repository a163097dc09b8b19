// A rig's events/ table.
#pragma once

#include "host/dataset/table.h"
#include "host/episode/instance.h"

namespace tumble {

/// Creates the columns, so that they exist even in a dataset with no events.
void declare_events(Table& events, std::size_t bodies);

/// A row for each event that began within the episode's `steps`.
void add_events(Table& events, const EpisodeInstance& instance, std::size_t bodies,
                double step_rate, std::int64_t episode_row, std::int64_t steps);

}  // namespace tumble
