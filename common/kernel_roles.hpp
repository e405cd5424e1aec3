// What the names of well-known kernels say of them. Each takes a symbol, mangled or not.
#pragma once

#include <string_view>

namespace flopstat {

// It updates a model's weights, or their gradients all at once.
bool is_optimizer(std::string_view symbol);
// It chooses the next token.
bool is_token_choice(std::string_view symbol);
// A framework's kernel for one elementwise operator.
bool is_elementwise(std::string_view symbol);
// One of the operators that PyTorch's default optimizers are made of.
bool is_foreach_update(std::string_view symbol);
// The user did not write it, and cannot tune it.
bool is_from_a_framework(std::string_view symbol);

}  // namespace flopstat
