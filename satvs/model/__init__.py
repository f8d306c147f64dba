"""The shared model layer: attributes, schemas, terms, formulas, datasets and coverage."""
