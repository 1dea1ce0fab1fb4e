// How an expert's gate and up projections combine. The kinds are those of spec.py, in its order.
#pragma once
#include <cmath>

#include "simd.hpp"

namespace lsg {

struct Activation {
  enum Kind : int32_t { silu, gelu, gelu_tanh, swiglu_oai, silu_then_clamp, clamp_then_silu, relu2, situ } kind;
  float alpha, limit;

  Floats operator()(Floats gate, Floats up) const {
    auto gated = [](Floats value, Floats logit) { return value / (1.f + exp(-logit)); };
    auto softened = [&](Floats value, float bound) { return gated(splat(2 * bound), value * (2 / bound)) - bound; };
    const Floats most = splat(limit), clamped_up = at_least(at_most(up, most), -most);
    switch (kind) {
      case silu:
        return gated(gate, gate) * up;
      case gelu:
        for (int lane = 0; lane < kLanes; ++lane) gate[lane] *= 0.5f * std::erfc(gate[lane] * -0.70710678f);
        return gate * up;
      case gelu_tanh:
        return gated(gate, 1.59576912f * (gate + 0.044715f * gate * gate * gate)) * up;
      case swiglu_oai:
        return gate = at_most(gate, most), gated(gate, alpha * gate) * (clamped_up + 1.f);
      case silu_then_clamp:
        return at_most(gated(gate, gate), most) * clamped_up;
      case clamp_then_silu:
        return gate = at_most(gate, most), gated(gate, gate) * clamped_up;
      case relu2:
        return gate = at_least(gate, Floats{}), gate * gate * up;
      case situ:
        return gated(softened(gate, alpha), gate) * (std::isinf(limit) ? up : softened(up, limit));
    }
    return up;
  }
};

}  // namespace lsg
