from ._aif360.dataframe import from_dataframe as from_dataframe
from ._comparison.compare import compare as compare
from ._comparison.result import Comparison as Comparison
from ._comparison.technique import Technique as Technique
from ._comparison.technique import Trial as Trial
from ._estimators.audit import audit as audit
from ._estimators.audit_result import Audit as Audit
from ._estimators.deployed import RepairSummary as RepairSummary
from ._estimators.explain import explain as explain
from ._estimators.kamiran_calders import Massaging as Massaging
from ._estimators.kamiran_calders import PreferentialSampling as PreferentialSampling
from ._estimators.metric import IndividualFairnessMetric as IndividualFairnessMetric
from ._estimators.metric import (
    IndividualFairnessTextExplainer as IndividualFairnessTextExplainer,
)
from ._estimators.policy import Policy as Policy
from ._estimators.pruner import InfluencePruner as InfluencePruner
from ._estimators.repair import repair as repair
from ._estimators.repaired import RepairedClassifier as RepairedClassifier
from ._estimators.repaired import RepairedRegressor as RepairedRegressor
from ._estimators.repairer import InfluenceRepairer as InfluenceRepairer
from ._estimators.result import Repair as Repair
from ._estimators.sampler import InfluenceSampler as InfluenceSampler
from ._estimators.validation import Validation as Validation
from ._explain.person import Explanation as Explanation
from ._models.cutoff import CutoffClassifier as CutoffClassifier
from ._models.keras.architecture import KerasClassifier as KerasClassifier
from ._models.keras.influence_scores import influence_scores as influence_scores
from ._models.keras.mlp import MLP as MLP
from ._models.keras.wrapped import WrappedKerasClassifier as WrappedKerasClassifier
from ._models.keras.wrapped import WrappedKerasRegressor as WrappedKerasRegressor
from ._report.plots import plot_removed as plot_removed
from ._report.plots import plot_search as plot_search
from ._report.plots import plot_trade_off as plot_trade_off
from ._report.report import write_report as write_report
from ._search.stop_reason import StopReason as StopReason
from ._tables.schema import Schema as Schema

__version__: str
