// The processors that a launcher's rank may run on.
#pragma once

namespace tumble {

/// The thread count for one of a machine's `ranks`, where the launcher has `pool` processors and
/// has bound each rank to `bound` of them. Launchers assign ranks to sockets or cores in turn.
int threads_for_rank(int bound, int pool, int rank, int ranks);

/// `threads_for_rank` for this process, whose launcher is its nearest ancestor without
/// `rank_variable`. With `unbinds`, a process bound to one core first takes all the launcher's.
int claim_processors(const char* rank_variable, int rank, int ranks, bool unbinds);

/// A process's parent, or zero if the process does not exist.
int parent_process(int process);

}  // namespace tumble
