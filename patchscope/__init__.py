"""Everything in Patchscope that touches the outside."""
