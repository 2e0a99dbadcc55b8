"""The papers' published figures, their claims, and the persona analyses."""
