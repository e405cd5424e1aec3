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

}  // namespace flopstat
