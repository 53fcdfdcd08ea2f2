"""Teaches healthkit the kinds of acme.example.com."""

from pathlib import Path

from healthkit import Check, Diagnosis, hookimpl

from .widget import explain_widget, widget


@hookimpl
def healthkit_checks() -> list[Check]:
    return [Check("acme.example.com/Widget", widget)]


@hookimpl
def healthkit_customizations() -> list[Path]:
    return [Path(__file__).parent / "customizations"]


@hookimpl
def healthkit_diagnoses() -> list[Diagnosis]:
    return [Diagnosis("acme.example.com/Widget", explain_widget)]
