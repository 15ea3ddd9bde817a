"""Trains BarNet, and goes on from the checkpoint if there is one."""

import argparse
import os

import torch
import torch.nn.functional as F
from data import bars, loader
from model import BarNet


def train_epoch(model, batches, optimizer, device):
    model.train()
    total = 0.0
    for images, labels in batches:
        optimizer.zero_grad()
        loss = F.cross_entropy(model(images.to(device)), labels.to(device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        total += loss.item()
    return total / len(batches)


@torch.no_grad()
def accuracy(model, dataset, device):
    model.eval()
    images, labels = dataset.tensors
    return (model(images.to(device)).argmax(1) == labels.to(device)).float().mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--checkpoint", default="barnet.pth")
    options = parser.parse_args()

    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    training, held_out = bars(128, seed=1), bars(64, seed=2)
    model = BarNet().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.7)
    if os.path.exists(options.checkpoint):
        saved = torch.load(options.checkpoint, map_location=device)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        scheduler.load_state_dict(saved["scheduler"])

    for epoch in range(scheduler.last_epoch, options.epochs):
        loss = train_epoch(model, loader(training, epoch), optimizer, device)
        scheduler.step()
        print(f"epoch {epoch}: loss {loss:.4f}, accuracy {accuracy(model, held_out, device):.3f}")
        state = {
            "model": model.state_dict(),
            "optimizer": optimizer.state_dict(),
            "scheduler": scheduler.state_dict(),
        }
        torch.save(state, options.checkpoint)


if __name__ == "__main__":
    main()
