#pragma once

#include "server/worker/cpu/machine/probe.h"
#include "server/worker/cpu/machine/program.h"

namespace gpujob::cpu {

// For checks that judge the source, and not what the compiler has made of it. They are told of a
// speculative load a little later, and only for the lanes that keep its value.
class SourceProbe : public Probe {
 public:
  bool wants_steps() const final { return !program_.speculations.empty(); }
  void OnStep(const Instruction& instruction, Warp& warp) final;
  void OnTouch(const Touch& touch) final {
    if (settling_ || !touch.instruction.speculative) OnAccess(touch);
  }

 protected:
  explicit SourceProbe(const Program& program) : program_(program) {}

  virtual void OnAccess(const Touch& touch) = 0;

 private:
  const Program& program_;
  bool settling_ = false;
};

}  // namespace gpujob::cpu
