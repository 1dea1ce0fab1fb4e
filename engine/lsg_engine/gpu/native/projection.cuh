// What the two matrix kernels share: which bytes a thread reads, how it multiplies them, and where its results go.
//
// Weights are the left operand of the tensor-core product, 16 rows by 16 columns, and tokens the right. Lane (g, t) of
// a warp, with g = lane / 4 and t = lane % 4, supplies part of rows g and g + 8 and part of token g. The hardware's
// idea of which columns those are does not matter, as long as weights and tokens agree. So each lane takes a piece of
// its rows that the format chooses, and the weights can stay as the checkpoint has them. Four pieces make a step.
//
// Rows can be chosen just as freely. For gate and up, a lane's two rows are the same channel of each, so it can apply
// the activation. And its rows of successive tiles are neighbours, so it can store its results side by side.
#pragma once
#include "shape.cuh"
#include "steps.cuh"

namespace lsg {

// What this library computes. A gate whose format differs from up's goes first, and leaves its sums in `inner`.
enum class Role { gate_and_up, gate, up_after_gate, up_without_gate, down };
constexpr Role kRole = Role::LSG_ROLE;
constexpr bool kDown = kRole == Role::down, kPaired = kRole == Role::gate_and_up;

constexpr int kInner = LSG_INNER, kWidestStripe = LSG_WIDEST_STRIPE;
constexpr bool kEqualStripes = kStripes * kWidestStripe == kInner;
constexpr int kCommonDivisor = LSG_COMMON_DIVISOR;  // of the hidden size and of every stripe's size
constexpr bool kGlobalScale = LSG_GLOBAL_SCALE, kBias = LSG_BIAS;
constexpr int kActivation = LSG_ACTIVATION;

constexpr bool kAligned = Format::kAligned;

struct Products {
  const Wave* wave;
  const Block* blocks;
  Batch batch;
  int32_t top_k;
  float alpha, limit;
  StripeParts parts[kStripes];
};

// Where a pair's results go, and for down, the routing weight that they get.
struct Target {
  uint32_t row;
  float weight;
};

// The kinds are those of spec.py, in its order.
LSG_DEVICE float activate(float gate, float up, float alpha, float limit) {
  enum { silu, gelu, gelu_tanh, swiglu_oai, silu_then_clamp, clamp_then_silu, relu2, situ };
  const auto gated = [](float value, float logit) { return __fdividef(value, 1 + __expf(fminf(-logit, 80))); };
  const float clamped_gate = fminf(gate, limit), clamped_up = fminf(fmaxf(up, -limit), limit);
  if (kActivation == silu) return gated(gate, gate) * up;
  if (kActivation == gelu) return 0.5f * gate * (1 + erff(gate * 0.70710678f)) * up;
  if (kActivation == gelu_tanh) return gated(gate, 1.59576912f * (gate + 0.044715f * gate * gate * gate)) * up;
  if (kActivation == swiglu_oai) return gated(clamped_gate, alpha * clamped_gate) * (clamped_up + 1);
  if (kActivation == relu2) return gate < 0 ? 0 : gate * gate * up;
  if (kActivation == situ)
    return gated(alpha * tanhf(gate / alpha), gate) * (limit < INFINITY ? limit * tanhf(up / limit) : up);
  if (kActivation == silu_then_clamp) return fminf(gated(gate, gate), limit) * clamped_up;
  return gated(clamped_gate, clamped_gate) * clamped_up;
}

// One lane's view of `kTiles` tiles of 16 rows, of one of an expert's matrices. With kPaired, its rows alternate
// between gate and up.
template <int kTiles>
class Projection {
 public:
  static constexpr int kRows = 2 * kTiles;                   // rows that a lane reads
  static constexpr int kOutputs = kPaired ? kTiles : kRows;  // values that a lane computes for a token
  static constexpr int kWarpOutputs = 8 * kOutputs;
  // Gate and up work on one stripe. Down sums over all of them, one after the other.
  static constexpr int kStripeSteps = ceil_div(kDown ? kWidestStripe : kHidden, kStepCols);
  static constexpr int kSteps = kDown ? kStripes * kStripeSteps : kStripeSteps;
  static constexpr int kTallest = kDown ? kHidden : kWidestStripe;

  // Where a step's columns lie.
  struct Step {
    const StripeParts& parts;
    int first_col, width;  // within the stripe
    int input_offset;      // of the stripe, in a token's row

    LSG_DEVICE bool holds(int col) const { return kWholeSteps || first_col + col < width; }
  };

  // How many thread blocks cover all outputs, if each has `warps` warps with different outputs.
  static constexpr int thread_blocks(int warps) {
    return (kDown ? 1 : kStripes) * ceil_div(kTallest, warps * kWarpOutputs);
  }

  LSG_DEVICE Projection(const Products& products, const Block& block, int warp, int warps)
      : products_(products), block_(block), lane_(threadIdx.x % 32) {
    const int per_stripe = ceil_div(kTallest, warps * kWarpOutputs);
    stripe_ = kDown || kStripes == 1 ? 0 : blockIdx.x / per_stripe;
    first_output_ = ((blockIdx.x - stripe_ * per_stripe) * warps + warp) * kWarpOutputs + lane_ / 4 * kOutputs;
    height_ = kDown || kEqualStripes ? kTallest : products.parts[stripe_].size;
    all_rows_exist_ = (kDown || kEqualStripes) && kTallest % (warps * kWarpOutputs) == 0;
  }

  LSG_DEVICE Step step(int index) const {
    const int stripe = kDown && kStripes > 1 ? index / kStripeSteps : 0;
    const StripeParts& parts = products_.parts[kDown ? stripe : stripe_];
    const int width = !kDown ? kHidden : kEqualStripes ? kWidestStripe : parts.size;
    return {parts, (index - stripe * kStripeSteps) * kStepCols, width, kDown && kStripes > 1 ? parts.first : 0};
  }

  // The input row of the block's pair `index`, as a number of values from `inputs()`.
  LSG_DEVICE uint32_t input_row(int index) const {
    const uint32_t at = block_.start + min(index, block_.count - 1);
    return kDown ? at * kInner : static_cast<uint32_t>(products_.batch.order[at] / products_.top_k) * kHidden;
  }
  LSG_DEVICE Target target(int index) const {
    const uint32_t at = block_.start + min(index, block_.count - 1), pair = kDown ? products_.batch.order[at] : 0;
    return kDown ? Target{pair, products_.batch.weights[pair]} : Target{at, 1};
  }
  LSG_DEVICE const uint16_t* inputs() const { return kDown ? products_.batch.inner : products_.batch.x; }

  // The lane's piece of its row `index`. Past the matrix's edge it is some other piece, which is multiplied by zeros.
  LSG_DEVICE Place place(const Step& step, int index) const {
    return {block_.record, matrix(step.parts, index), row(index), row(0), kOutputs, step.width, col(step)};
  }

  // Finishes and stores the sums of the eight tokens from `first_pair` on. The lane has two of them, whose
  // `targets` it has looked up beforehand: that takes two reads in a row, and here nothing would hide them.
  LSG_DEVICE void store(const float (&sums)[kTiles][4], int first_pair, const Target* targets) const {
    const StripeParts& parts = products_.parts[stripe_];  // For down, the first stripe has the bias.
    const Batch& batch = products_.batch;
    LSG_UNROLLED(token, 2) {
      const int index = first_pair + lane_ % 4 * 2 + token;
      if (index >= block_.count) continue;
      float values[kRows], outputs[kOutputs];
      LSG_UNROLLED(r, kRows) {
        const MatrixParts& own = matrix(parts, r);
        values[r] = sums[r / 2][r % 2 * 2 + token] * Format::kUndo;
        if (kGlobalScale) values[r] *= __ldg(reinterpret_cast<const float*>(block_.record + own.global_scale));
        if (kBias) values[r] += __ldg(reinterpret_cast<const float*>(block_.record + own.bias) + row(r));
      }
      if constexpr (kDown) {
        LSG_UNROLLED(r, kOutputs) outputs[r] = values[r] * targets[token].weight;
        write(outputs, batch.pair_out + int64_t{targets[token].row} * kHidden);
      } else {
        uint16_t* inner = batch.inner + int64_t{targets[token].row} * kInner + parts.first;
        LSG_UNROLLED(r, kOutputs) {
          if constexpr (kPaired)
            outputs[r] = activate(values[2 * r], values[2 * r + 1], products_.alpha, products_.limit);
          else if constexpr (kRole == Role::gate)
            outputs[r] = values[r];
          else if constexpr (kRole == Role::up_after_gate)
            outputs[r] = activate(widen<kHalf>(inner[row(r)]), values[r], products_.alpha, products_.limit);
          else
            outputs[r] = activate(values[r], 1, products_.alpha, products_.limit);
        }
        write(outputs, inner);
      }
    }
  }

 private:
  static constexpr bool kWholeSteps = (!kDown || kEqualStripes) && (kDown ? kWidestStripe : kHidden) % kStepCols == 0;

  LSG_DEVICE static const MatrixParts& matrix(const StripeParts& parts, int index) {
    return kDown ? parts.down : kRole == Role::gate || (kPaired && index % 2 == 0) ? parts.gate : parts.up;
  }
  LSG_DEVICE uint32_t row(int index) const {
    const int wanted = first_output_ + (kPaired ? index / 2 : index);
    return all_rows_exist_ ? wanted : min(wanted, height_ - 1);
  }
  LSG_DEVICE uint32_t col(const Step& step) const {
    const int own = lane_ % 4 * kPieceCols;
    return step.holds(own) ? step.first_col + own : 0;
  }

  LSG_DEVICE void write(const float (&outputs)[kOutputs], uint16_t* row) const {
    if constexpr (kOutputs > 1 && kCommonDivisor % kOutputs == 0) {
      struct alignas(2 * kOutputs) Packed {
        uint32_t pairs[kOutputs / 2];
      } packed;
      LSG_UNROLLED(i, kOutputs / 2) packed.pairs[i] = pack<kHalf>(outputs[2 * i], outputs[2 * i + 1]);
      if (first_output_ < height_) *reinterpret_cast<Packed*>(row + first_output_) = packed;
    } else {
      LSG_UNROLLED(i, kOutputs)
      if (first_output_ + i < height_) row[first_output_ + i] = pack<kHalf>(outputs[i], 0);
    }
  }

  const Products& products_;
  const Block block_;
  const int lane_;
  int stripe_, first_output_, height_;
  bool all_rows_exist_;
};

}  // namespace lsg
