"""The kinds of object that a pickle may hold, and the fields of each.

Moving a class changes only its home here. A new field needs a default on its class, so that
older pickles open. Any other change needs a new FORMAT, and an upgrade from the last.
tests/storage/test_stored_schema.py fails when a class and its entry disagree.
"""

from __future__ import annotations

from functools import cached_property
from importlib import import_module
from typing import Any

FORMAT = 3
PACKAGE = "aif360_influence"

# The fields of each class. An estimator also stores its constructor's arguments.
PUBLIC: dict[str, str] = {
    "Audit": "_cautions _note _proxies _record _tables _verdict",
    "Comparison": "approval_rate blind runs target test_size",
    "CutoffClassifier": "",
    "Explanation": "against decisions note towards",
    "IndividualFairnessMetric": (
        "_decider _pools _protected _rates _sizes classified_dataset dataset privileged_groups "
        "unprivileged_groups"
    ),
    "IndividualFairnessTextExplainer": "metric",
    "InfluencePruner": (
        "_coding _feature_names _params _removable _removed_rows _rows _summary full_model_ "
        "history_ kept_indices_ model_ removed_indices_ result_ scores_ stop_reason_"
    ),
    "InfluenceRepairer": "_edits _labels _params _rows feature_names_ full_model_ model_ result_",
    "InfluenceSampler": (
        "feature_names_in_ history_ n_features_in_ result_ sample_indices_ scores_ stop_reason_"
    ),
    "KerasClassifier": (
        "classes_ feature_names_in_ l2_ limit_ n_features_in_ offset_ pos_label_ scale_ schema_ "
        "weights_"
    ),
    "MLP": (
        "classes_ feature_names_in_ heads_ l2_ limit_ n_features_in_ offset_ pos_label_ scale_ "
        "schema_ weights_"
    ),
    "Massaging": "_params _rows flipped_indices_ scores_",
    "PreferentialSampling": "_params _rows copies_ scores_",
    "Repair": "_case _validations",
    "RepairSummary": (
        "_text action history measures notes reached record stop_reason target threshold "
        "tolerance validations verdict"
    ),
    "RepairedClassifier": "estimator_ result_",
    "Schema": "cells columns fields label protected unused weights",
    "StudyResults": "runs settings",
    "Trial": (
        "_hidden _template _width privileged_groups seed train trained_on unprivileged_groups"
    ),
    "Validation": "_verdict cautions group_measures measures rows",
}

# The home of each class, and its fields.
PRIVATE: dict[str, tuple[str, str]] = {
    "Blueprint": (
        "_models.keras.architecture",
        "config custom_objects digest fixed_weights n_features scales_itself",
    ),
    "BlueprintRecipe": ("_models.keras.architecture", "blueprint scaling"),
    "Case": ("_explain.case", "after before full outcome record searched task trained"),
    "Category": (
        "_tables.categories",
        "background chances columns copied copies cuts level_columns level_names level_values "
        "members name stretches",
    ),
    "CategoryField": ("_tables.fields", "levels name values"),
    "CellFormat": ("_tables.columns", "decimal missing not_missing thousands"),
    "Decider": ("_aif360.decider", "classifier dataset inputs protected seed threshold"),
    "DenseRecipe": (
        "_models.keras.dense",
        "activation batch_size class_weight cosine_decay hidden_units l2 learning_rate scaling "
        "solver steps",
    ),
    "Edits": ("_tables.problem", "codes factors"),
    "FeatureSpace": (
        "_tables.space",
        "alike blanks categories guessed high low names numeric protected",
    ),
    "Fit": ("_models.keras.fitting", "l2 recipe scaling theta"),
    "FittedRows": ("_aif360.fitted_rows", "cells content names"),
    "Guess": ("_types.membership", "supposes unchecked usual weights"),
    "GroupRules": ("_tables.problem", "columns combine cuts estimated sides"),
    "Inputs": ("_aif360.inputs", "group_type groups groups_in_index originals"),
    "Labels": ("_tables.problem", "classes codes favored name words"),
    "Measurement": (
        "_explain.measures",
        "favorable flipped groups label_weights scores subjects weights",
    ),
    "Membership": ("_types.membership", "attributes beside guess known left_out names privileged"),
    "NumberField": ("_tables.fields", "blank boolean flagged median name written"),
    "ObservedPool": ("_tables.pairs", "X seed similarity space weights"),
    "Options": (
        "_search.options",
        "action allow_flips approval_rate chunk_size cv damping fit_params guards max_changed "
        "max_loss method model n_jobs pairs_per_row reference seed similarity stop target "
        "tolerance verbose",
    ),
    "Outcome": (
        "_search.task",
        "account doses findings full history notes path path_scores reached rehearsal rounds "
        "scores "
        "stop_reason trained",
    ),
    "Problem": (
        "_tables.problem",
        "check_weights checked confirmed editable groups labels rejected rules space subjects "
        "table weights",
    ),
    "ProtectedColumns": ("_aif360.protected", "categories space values words"),
    "Rehearsal": ("_search.task", "after before delivered rows samples"),
    "Scaling": ("_models.keras.scaling", "limit offset scale"),
    "Scores": ("_types.scores", "cutoffs decisions flips values"),
    "SideField": ("_tables.sides", "examples name others text wanted words"),
    "Table": ("_tables.table", "decoder given index schema"),
    "Task": ("_search.task", "options problem seed"),
    "TrainedEstimator": ("_models.estimator", "edits model problem seed"),
    "TrainedNetwork": ("_models.keras.learner", "edits fit model problem seed template"),
    "TrainedWithCutoff": ("_models.cutoff", "favorable plain threshold"),
    "UniformPool": ("_tables.pairs", "seed similarity size space"),
    "Verdict": ("_explain.verdict", "coverage ends outcome rows_needed sentence tolerance"),
}


def listed_fields(kind: str) -> list[str]:
    return (PRIVATE[kind][1] if kind in PRIVATE else PUBLIC.get(kind, "")).split()


def class_of(kind: str) -> Any:
    if kind not in PRIVATE:
        raise ValueError(
            f"This pickle holds a {kind}, of a later version. Upgrade {PACKAGE} to open it."
        )
    return getattr(import_module(f"{PACKAGE}.{PRIVATE[kind][0]}"), kind)


def private_kind(value: object) -> str | None:
    cls = type(value)
    is_ours = cls.__name__ in PRIVATE and cls.__module__ == f"{PACKAGE}.{PRIVATE[cls.__name__][0]}"
    return cls.__name__ if is_ours else None


def fields_of(owner: Any) -> dict[str, Any]:
    """All but the caches that the schema does not list. What a user has attached is kept too."""
    cls = type(owner)
    listed = listed_fields(cls.__name__)
    return {
        name: value
        for name, value in vars(owner).items()
        if name in listed or not isinstance(getattr(cls, name, None), cached_property)
    }
