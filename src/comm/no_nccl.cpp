#include "comm/nccl.hpp"

#ifndef SHOAL_HAS_NCCL
namespace shoal {

bool has_nccl() { return false; }
std::shared_ptr<Nccl> make_nccl() { throw Failure("this build of Shoal has no NCCL"); }
std::string nccl_version() { return "Built without NCCL"; }

}  // namespace shoal
#endif
