"""torchvision's datasets, converted, on small files in the real formats."""

import gzip
import hashlib
import io
import pickle
import struct
import tarfile

import mindspore
import numpy as np
import pytest
from harness import as_function, load_converted
from PIL import Image

DIGITS = np.random.RandomState(0).randint(0, 256, (3, 28, 28), np.uint8)
PHOTOS = np.random.RandomState(0).randint(0, 256, (2, 3072), np.uint8)
IDX_FILES = {
    f"{part}-{name}-ubyte": content
    for part in ("train", "t10k")
    for name, content in (
        ("images-idx3", struct.pack(">4I", 0x803, 3, 28, 28) + DIGITS.tobytes()),
        ("labels-idx1", struct.pack(">2I", 0x801, 3) + (b"\7\0\2" if part == "train" else b"\1\1\1")),
    )
}


def run(code, **inputs):
    return load_converted(as_function(f"from torchvision import datasets, transforms\n{code}", inputs))[
        0
    ].run(**inputs)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize("name", ["MNIST", "FashionMNIST", "KMNIST"])
def test_mnist(name, tmp_path):
    write_files(tmp_path / name / "raw", IDX_FILES)
    train, test, (images, labels) = run(
        f"""
train = datasets.{name}(root, download=True, transform=transforms.ToTensor())
test = datasets.{name}(root, train=False, target_transform=str)
train, test, next(iter(torch.utils.data.DataLoader(train, 3)))""",
        root=tmp_path,
    )
    np.testing.assert_array_equal(images.asnumpy(), DIGITS[:, None].astype("f4") / 255, strict=True)
    assert (labels.tolist(), labels.dtype) == ([7, 0, 2], mindspore.int64)
    assert (train.data.dtype, train.targets.dtype, len(train.class_to_idx)) == (
        mindspore.uint8,
        labels.dtype,
        10,
    )
    assert (test[np.int64(1)][0].mode, test[1][1]) == ("L", "1")


def test_mnist_is_downloaded_checked_and_unpacked(tmp_path):
    packed = {f"{name}.gz": gzip.compress(content) for name, content in IDX_FILES.items()}
    write_files(tmp_path / "mirror", packed)
    code = """
class Digits(datasets.MNIST):
    mirrors, resources = [mirror], files
len(Digits(root, download=True))"""
    arguments = {"root": tmp_path, "mirror": f"{(tmp_path / 'mirror').as_uri()}/"}
    with pytest.raises(RuntimeError, match="hash"):
        run(code, files=[(name, "0" * 32) for name in packed], **arguments)
    assert (
        run(code, files=[(name, hashlib.md5(data).hexdigest()) for name, data in packed.items()], **arguments)
        == 3
    )


def test_missing_and_truncated_files_are_named(tmp_path):
    with pytest.raises(RuntimeError, match=r"train-images.*download=True"):
        run("datasets.MNIST(root)", root=tmp_path)
    write_files(tmp_path / "MNIST/raw", {name: content[:-1] for name, content in IDX_FILES.items()})
    with pytest.raises(RuntimeError, match="train-images-idx3-ubyte is truncated"):
        run("datasets.MNIST(root)", root=tmp_path)


def test_cifar10_is_unpacked_without_strays(tmp_path):
    batch = pickle.dumps({"data": PHOTOS, "labels": [1, 0]}, 2)
    files = {f"data_batch_{number}": batch for number in range(1, 6)}
    files |= {
        "test_batch": batch,
        "batches.meta": pickle.dumps({"label_names": ["a", "b"]}, 2),
        "../stray": b"",
    }
    with tarfile.open(tmp_path / "cifar-10-python.tar.gz", "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    dataset = run("datasets.CIFAR10(root, download=True, transform=transforms.PILToTensor())", root=tmp_path)
    assert (len(dataset), dataset.data.shape, dataset.class_to_idx) == (10, (10, 32, 32, 3), {"a": 0, "b": 1})
    assert (dataset[3][0].asnumpy().tobytes(), dataset[3][1]) == (PHOTOS[1].tobytes(), 0)
    assert not (tmp_path / "stray").exists()


def test_cifar100_as_python_2_wrote_it(tmp_path):
    batch = (
        b"\x80\x02}(U\x0bfine_labels]K\x05aU\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\n"
        b"K\x00\x85U\x01b\x87R(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNN"
        b"J\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T\x00\x0c\x00\x00" + PHOTOS[0].tobytes() + b"tbu."
    )
    write_files(
        tmp_path / "cifar-100-python", {"test": batch, "meta": pickle.dumps({"fine_label_names": []})}
    )
    image, label = run("datasets.CIFAR100(root, False)[0]", root=tmp_path)
    expected = pickle.loads(batch, encoding="latin1")["data"].reshape(3, 32, 32).transpose(1, 2, 0)
    assert label == 5 and np.array_equal(image, expected)


def test_image_folder(tmp_path):
    picture = io.BytesIO()
    Image.fromarray(DIGITS[0]).save(picture, "png")
    names = ["cat/2.png", "cat/more/1.PNG", "dog/10.png", "dog/9.png"]
    write_files(tmp_path, dict.fromkeys([*names, "cat/notes.txt"], picture.getvalue()))
    folder, notes = run(
        "datasets.ImageFolder(root), datasets.DatasetFolder(root, len, '.txt', allow_empty=True)",
        root=tmp_path,
    )
    assert folder.imgs == [(str(tmp_path / name), int(name[0] == "d")) for name in names]
    assert (folder.classes, folder.targets, folder[0][0].mode, len(notes)) == (
        ["cat", "dog"],
        [0, 0, 1, 1],
        "RGB",
        1,
    )
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match="class empty"):
        run("datasets.ImageFolder(root)", root=tmp_path)


def test_fake_data_is_the_same_on_every_pass():
    first, second = run(
        "data = datasets.FakeData(4, (3, 5, 6), 3, transforms.ToTensor())\nlist(data), list(data)"
    )
    assert [(image.tolist(), label) for image, label in first] == [(image.tolist(), y) for image, y in second]
    assert len(first) == 4 and first[0][0].shape == (3, 5, 6) and first[0][0].tolist() != first[1][0].tolist()
    assert {label for _, label in first} <= {0, 1, 2}
