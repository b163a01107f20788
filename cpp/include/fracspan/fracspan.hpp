#pragma once

#include "fracspan/batch.hpp"
#include "fracspan/feature_set.hpp"
#include "fracspan/fracdiff.hpp"
#include "fracspan/mtecm.hpp"
#include "fracspan/mtecm_features.hpp"
#include "fracspan/state_space.hpp"
#include "fracspan/stream.hpp"
#include "fracspan/symbolize.hpp"
#include "fracspan/transition_divergence.hpp"
#include "fracspan/transition_entropy.hpp"
#include "fracspan/transition_network.hpp"
#include "fracspan/version.hpp"
