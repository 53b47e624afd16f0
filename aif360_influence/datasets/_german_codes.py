"""Names for German credit's columns, and for its codes, which count up from A<column><first>."""

from __future__ import annotations

# column: (the digit of its first code, its levels), or None for a number
_COLUMNS: dict[str, tuple[int, str] | None] = {
    "checking_account": (1, "overdrawn|under 200 DM|200 DM or more|no account"),
    "months": None,
    "credit_history": (0, "no debts|repaid here|repaying on time|late before|critical"),
    "purpose": (
        0,
        "new car|used car|furniture|radio or TV|appliances|repairs|education|vacation|"
        "retraining|business|other",
    ),
    "amount": None,
    "savings": (1, "under 100 DM|100 to 499 DM|500 to 999 DM|1000 DM or more|unknown or none"),
    "employed_for": (1, "unemployed|under 1 year|1 to 3 years|4 to 6 years|7 years or more"),
    "installment_rate": None,
    "sex": (1, "male|female|male|male|female"),
    "other_debtors": (1, "none|co-applicant|guarantor"),
    "years_at_address": None,
    "property": (1, "real estate|savings or insurance|car or other|unknown or none"),
    "age": None,
    "other_plans": (1, "bank|stores|none"),
    "housing": (1, "rents|owns|free"),
    "existing_credits": None,
    "job": (1, "unskilled non-resident|unskilled resident|skilled|highly qualified"),
    "dependants": None,
    "telephone": (1, "no|yes"),
    "foreign_worker": (1, "yes|no"),
    "credit": None,
}

COLUMNS = list(_COLUMNS)
LEVEL_ORDER = {name: codes[1].split("|") for name, codes in _COLUMNS.items() if codes}
LEVELS = {
    f"A{position}{digit}": level
    for position, codes in enumerate(_COLUMNS.values(), start=1)
    if codes
    for digit, level in enumerate(codes[1].split("|"), start=codes[0])
}
