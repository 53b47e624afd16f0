"""Models for stored fixtures. They hold only arrays, so they open with any scikit-learn."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression


class Logistic(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        fitted = LogisticRegression().fit(np.asarray(X, float), y, sample_weight)
        self.classes_, self.slopes_ = fitted.classes_, fitted.coef_[0]
        self.offset_, self.n_features_in_ = fitted.intercept_[0], X.shape[1]
        return self

    def predict_proba(self, X):
        second = expit(np.asarray(X, float) @ self.slopes_ + self.offset_)
        return np.column_stack([1 - second, second])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Linear(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        fitted = LinearRegression().fit(np.asarray(X, float), y, sample_weight)
        self.slopes_, self.offset_ = fitted.coef_, fitted.intercept_
        return self

    def predict(self, X):
        return np.asarray(X, float) @ self.slopes_ + self.offset_
