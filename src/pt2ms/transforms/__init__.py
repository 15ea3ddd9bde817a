"""The built-in codemods. Each has a page of the same name in the top-level `transforms/` folder."""

from pt2ms.transforms import (
    attributes,
    cell_attributes,
    cell_list,
    direct_iteration,
    formatting,
    forward_to_construct,
    graph_depth,
    graph_marks,
    graph_no_grad,
    graph_step,
    graph_syntax,
    graph_variables,
    graph_writes,
    imports,
    in_place,
    indexing,
    load_state_dict,
    methods,
    mindspore_keywords,
    module_to_cell,
    operators,
    reflection,
    torch_names,
)

# On one node they run in this order: those that replace it come before those that wrap it.
CODEMODS = tuple(
    module.codemod
    for module in (
        module_to_cell,
        forward_to_construct,
        load_state_dict,
        direct_iteration,
        torch_names,
        methods,
        attributes,
        reflection,
        mindspore_keywords,
        cell_attributes,
        in_place,
        indexing,
        operators,
        formatting,
        cell_list,
        graph_syntax,
        graph_variables,
        graph_writes,
        graph_no_grad,
        graph_step,
        graph_depth,
        graph_marks,
        imports,
    )
)
