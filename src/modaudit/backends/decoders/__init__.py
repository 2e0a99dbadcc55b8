"""The int8 engine for language models, and attention behind a shared prompt. Its modules import torch."""
