"""Saving, loading and downloading."""

from pt2ms.mappings.row import call, constant, unsupported

ROWS = {
    "torch.save torch.serialization.save": call(helper="save", returns="object"),
    "torch.load torch.serialization.load": call(helper="load", returns="unknown"),
    "torch.serialization.add_safe_globals": call(helper="add_safe_globals", returns="object"),
    "torch.serialization.get_safe_globals": call(helper="get_safe_globals", returns="list"),
    "torch.serialization.clear_safe_globals": call(helper="clear_safe_globals", returns="object"),
    "torch.serialization.safe_globals": call(helper="safe_globals", returns="object"),
    "torch.serialization.get_unsafe_globals_in_checkpoint": call(
        helper="get_unsafe_globals_in_checkpoint", returns="list"
    ),
    "torch.serialization.DEFAULT_PROTOCOL": constant("2", returns="int"),
    "torch.serialization.SourceChangeWarning": constant("Warning"),
    "torch.serialization.*": unsupported("ms_compat.load and save have no such setting; remove it"),
    "torch.hub.load_state_dict_from_url torch.utils.model_zoo.load_url": call(
        helper="load_state_dict_from_url", returns="unknown"
    ),
    "torch.hub.download_url_to_file torch.hub._download_url_to_file": call(
        helper="download_url_to_file", returns="object"
    ),
    "torch.hub.get_dir": call(helper="get_hub_dir", returns="str"),
    "torch.hub.set_dir": call(helper="set_hub_dir", returns="object"),
    "torch.hub._get_torch_home": call(helper="hub_home", returns="str"),
    "torch.hub.HASH_REGEX": constant("ms_compat.HASH_REGEX"),
    "torch.hub.urlparse": call(helper="urlparse", returns="object"),
    "torch.hub.load torch.hub.list torch.hub.help": unsupported(
        "this fetches and runs PyTorch code; copy that repository into the project and convert it too"
    ),
    "safetensors.torch.load_file": call(helper="load_safetensors", returns="state"),
    "safetensors.torch.load": call(helper="safetensors_from_bytes", returns="state"),
    "safetensors.torch.save_file": call(helper="save_safetensors", returns="object"),
    "safetensors.torch.save": call(helper="safetensors_to_bytes", returns="object"),
    "safetensors.torch.*": unsupported("use load_file or save_file with the model's state dict"),
}
