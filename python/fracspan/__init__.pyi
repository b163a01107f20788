from fracspan import io as io
from fracspan import plot as plot
from fracspan import simulate as simulate
from fracspan import sklearn as sklearn
from fracspan._bearings.diagnose import diagnose_bearing as diagnose_bearing
from fracspan._bearings.geometry import FaultOrders as FaultOrders
from fracspan._bearings.geometry import compute_fault_orders as compute_fault_orders
from fracspan._core.build_info import __version__ as __version__
from fracspan._core.build_info import get_cmake_dir as get_cmake_dir
from fracspan._core.build_info import get_include as get_include
from fracspan._core.build_info import instruction_set as instruction_set
from fracspan._data.schema import ChannelSchema as ChannelSchema
from fracspan._demo import run_demo as run_demo
from fracspan._events.detection import find_events as find_events
from fracspan._events.scoring import EventScores as EventScores
from fracspan._events.scoring import score_events as score_events
from fracspan._features.extract import extract as extract
from fracspan._features.feature_set import Column as Column
from fracspan._features.feature_set import FeatureSet as FeatureSet
from fracspan._features.stream import Stream as Stream
from fracspan._input.windows import windows as windows
from fracspan._measures.approximate_entropy import approximate_entropy as approximate_entropy
from fracspan._measures.attention_entropy import attention_entropy as attention_entropy
from fracspan._measures.band_power import EEG_BANDS as EEG_BANDS
from fracspan._measures.band_power import band_power as band_power
from fracspan._measures.bubble_entropy import bubble_entropy as bubble_entropy
from fracspan._measures.cmfts import CMFTS_NAMES as CMFTS_NAMES
from fracspan._measures.cmfts import cmfts as cmfts
from fracspan._measures.correlation_dimension import correlation_dimension as correlation_dimension
from fracspan._measures.correlation_sum import correlation_sum as correlation_sum
from fracspan._measures.crest_factor import crest_factor as crest_factor
from fracspan._measures.cross_sample_entropy import cross_sample_entropy as cross_sample_entropy
from fracspan._measures.delay_embedding import delay_embedding as delay_embedding
from fracspan._measures.dfa import dfa as dfa
from fracspan._measures.dispersion_entropy import dispersion_entropy as dispersion_entropy
from fracspan._measures.divergence_curve import divergence_curve as divergence_curve
from fracspan._measures.embedding_delay import embedding_delay as embedding_delay
from fracspan._measures.embedding_dimension import embedding_dimension as embedding_dimension
from fracspan._measures.envelope_spectrum import EnvelopeSpectrum as EnvelopeSpectrum
from fracspan._measures.envelope_spectrum import envelope_spectrum as envelope_spectrum
from fracspan._measures.fisher_information import fisher_information as fisher_information
from fracspan._measures.forbidden_patterns import forbidden_patterns as forbidden_patterns
from fracspan._measures.fracdiff import fracdiff as fracdiff
from fracspan._measures.fuzzy_entropy import fuzzy_entropy as fuzzy_entropy
from fracspan._measures.higuchi_fd import higuchi_fd as higuchi_fd
from fracspan._measures.hjorth import Hjorth as Hjorth
from fracspan._measures.hjorth import hjorth as hjorth
from fracspan._measures.interval_features import interval_feature_names as interval_feature_names
from fracspan._measures.interval_features import interval_features as interval_features
from fracspan._measures.katz_fd import katz_fd as katz_fd
from fracspan._measures.kurtosis import kurtosis as kurtosis
from fracspan._measures.lempel_ziv import lempel_ziv as lempel_ziv
from fracspan._measures.line_length import line_length as line_length
from fracspan._measures.lyapunov_exponent import lyapunov_exponent as lyapunov_exponent
from fracspan._measures.mtecm import Components as Components
from fracspan._measures.mtecm import mtecm as mtecm
from fracspan._measures.mtecm_features import mtecm_feature_names as mtecm_feature_names
from fracspan._measures.mtecm_features import mtecm_features as mtecm_features
from fracspan._measures.multifractal_dfa import MultifractalSpectrum as MultifractalSpectrum
from fracspan._measures.multifractal_dfa import multifractal_dfa as multifractal_dfa
from fracspan._measures.multiscale_entropy import multiscale_entropy as multiscale_entropy
from fracspan._measures.multivariate_dispersion_entropy import (
    multivariate_dispersion_entropy as multivariate_dispersion_entropy,
)
from fracspan._measures.multivariate_sample_entropy import (
    multivariate_sample_entropy as multivariate_sample_entropy,
)
from fracspan._measures.mutual_information import mutual_information as mutual_information
from fracspan._measures.ordinal_transition_entropy import (
    ordinal_transition_entropy as ordinal_transition_entropy,
)
from fracspan._measures.permutation_entropy import permutation_entropy as permutation_entropy
from fracspan._measures.petrosian_fd import petrosian_fd as petrosian_fd
from fracspan._measures.phase_entropy import phase_entropy as phase_entropy
from fracspan._measures.recurrence_quantification import (
    RecurrenceStatistics as RecurrenceStatistics,
)
from fracspan._measures.recurrence_quantification import (
    recurrence_quantification as recurrence_quantification,
)
from fracspan._measures.rms import rms as rms
from fracspan._measures.sample_entropy import sample_entropy as sample_entropy
from fracspan._measures.shannon_entropy import shannon_entropy as shannon_entropy
from fracspan._measures.skewness import skewness as skewness
from fracspan._measures.slope_entropy import slope_entropy as slope_entropy
from fracspan._measures.spectral_entropy import spectral_entropy as spectral_entropy
from fracspan._measures.spectral_kurtosis import spectral_kurtosis as spectral_kurtosis
from fracspan._measures.state_space import state_space as state_space
from fracspan._measures.stationary_order import stationary_order as stationary_order
from fracspan._measures.statistical_complexity import (
    statistical_complexity as statistical_complexity,
)
from fracspan._measures.surrogate_test import SurrogateTest as SurrogateTest
from fracspan._measures.surrogate_test import surrogate_test as surrogate_test
from fracspan._measures.surrogates import surrogates as surrogates
from fracspan._measures.svd_entropy import svd_entropy as svd_entropy
from fracspan._measures.symbolize import symbolize as symbolize
from fracspan._measures.transfer_entropy import transfer_entropy as transfer_entropy
from fracspan._measures.transition_divergence import transition_divergence as transition_divergence
from fracspan._measures.transition_entropy import transition_entropy as transition_entropy
from fracspan._measures.transition_network import TransitionNetwork as TransitionNetwork
from fracspan._measures.transition_network import transition_network as transition_network
from fracspan._measures.velocity_rms import velocity_rms as velocity_rms
from fracspan._measures.zero_crossings import zero_crossings as zero_crossings
from fracspan._model.model import Model as Model
from fracspan._model.model import load as load
from fracspan._report.render import write_report as write_report
from fracspan._training.classify import Classification as Classification
from fracspan._training.classify import classify as classify
from fracspan._training.metrics import Scores as Scores
from fracspan._training.train import train as train
from fracspan._utils.errors import FracspanError as FracspanError
from fracspan._utils.errors import JobError as JobError
from fracspan._utils.errors import OptionTypeError as OptionTypeError
from fracspan._utils.errors import ReadError as ReadError
from fracspan._utils.errors import UsageError as UsageError
from fracspan._utils.warnings import MergedValuesWarning as MergedValuesWarning
from fracspan._utils.warnings import UndefinedWarning as UndefinedWarning
