#include "analysis/advice.hpp"

namespace flopstat {

std::string_view explain(SkipReason skip_reason) {
  switch (skip_reason) {
    case SkipReason::counting_off:
      return "Counting was off.";
    case SkipReason::no_counters:
      return "The counters could not be read; --flops takes counts of your own.";
    case SkipReason::budget:
      return "Not worth what was left of the time budget; raise --budget.";
    case SkipReason::communication:
      return "Kernels that talk to other GPUs or processes are only timed.";
    case SkipReason::waits:
      return "Its code polls memory in a loop, so it may wait for the host or a later kernel, and would then "
             "hang if counted; if it never does, name it in --never-waits.";
    case SkipReason::launches_kernels:
      return "It launches kernels from the GPU, which CUPTI neither times nor counts.";
    case SkipReason::timed:
      return "It ran only between the program's timing events or under torch.profiler, which counting would "
             "falsify; warm it up outside them, or use --count exact.";
    case SkipReason::too_long:
      return "Counting can make it 40 times longer, past the budget or a display's watchdog; raise --budget, "
             "or use --count exact.";
    case SkipReason::no_checkpoint:
      return "Launched too few times, and memory could not be saved for a trial run; --replay always needs "
             "none.";
    case SkipReason::gpu_busy:
      return "Other work or a graph capture was always under way, and counting needs an idle GPU.";
    case SkipReason::graph:
      return "A CUDA graph's kernels take the counts of ordinary launches of the same work, and there were "
             "too few; warm up for longer before the capture, or use --count exact.";
    case SkipReason::graph_changed:
      return "In its CUDA graph it took another time than when it was counted, so its work may have changed; "
             "run without graphs, or use --count exact.";
    case SkipReason::legacy_launch:
      return "Kernels launched by cuLaunchGrid or on several devices at once are only timed.";
    case SkipReason::impossible:
      return "Its counts came to more than the GPU can do in that time, so flopstat miscounted or mistimed "
             "it; "
             "try --count exact, and please report this.";
    case SkipReason::unmatched:
      return "A counting run did not launch it, or did not take place; --count exact needs a command that "
             "does the same work each time.";
    case SkipReason::unrepeatable:
      return "It did other work in a counting run than when it was timed; fix the command's seeds and "
             "inputs, or use --count sample.";
    case SkipReason::not_unrolled:
      return "Its CUDA graph could not be run node by node: that takes a graph of plain kernels alone, whose "
             "cudaGraph_t is kept until its last launch. Or run without graphs.";
    case SkipReason::replay_off:
      return "Launched too few times to count with --replay never.";
    case SkipReason::repeating:
      return "Launched too few times, after replay had stopped; --replay always counts it.";
    case SkipReason::prints:
      return "Launched too few times, and replay would repeat its printf; --replay always accepts that.";
    case SkipReason::many_streams:
      return "Launched too few times, beside other streams or GPUs; --replay always runs it alone.";
    case SkipReason::host_memory:
      return "Launched too few times, and it shares memory with the host; if all of that is pinned or "
             "managed, "
             "and the host leaves it alone while kernels run, use --replay always.";
    case SkipReason::shared_memory:
      return "Launched too few times, and replay would undo what others write to registered, peer, IPC or "
             "RDMA "
             "memory.";
    case SkipReason::large_memory:
      return "Launched too few times, with too much memory to replay quickly; --replay always takes the "
             "time.";
    case SkipReason::too_rare:
    case SkipReason::count_:
      break;
  }
  return "Launched too few times for every pass to be read; run it longer, or use --replay always.";
}

}  // namespace flopstat
