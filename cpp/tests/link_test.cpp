// Linked with windows_macros.cpp, so a non-inline definition in a header fails the link.
#include <fracspan/fracspan.hpp>

#include "support.hpp"

const void* get_table_from_other_unit();

TEST_CASE("translation units share one XLogXTable") {
  CHECK(get_table_from_other_unit() == &fracspan::detail::XLogXTable::get());
}
