from django import template

from verifier.core.figures import duration, margin, money, percent, score, signed, size, svg_length

register = template.Library()
for figure in (duration, margin, money, percent, score, signed, size, svg_length):
    register.filter(figure)
