"""Run by the Python that has torch: with_torch.py FOLDER CLIP."""

import sys
from pathlib import Path

import h5py
import torch
from torch.utils.data import DataLoader

import tumble

if __name__ == "__main__":
    data = tumble.open(sys.argv[1])
    windows = data.windows(16, fields=["body_pos", "body_quat", "subject", "status"])
    expected = list(DataLoader(windows, 64))
    with h5py.File(Path(sys.argv[1], "part-00000.h5")) as file:
        assert (
            file["rigs/humanoid/frames/body_pos"][:16] == expected[0]["body_pos"][0].numpy()
        ).all()
    for method in ("fork", "spawn"):
        loader = DataLoader(windows, 64, num_workers=4, multiprocessing_context=method)
        for batch, alone in zip(loader, expected, strict=True):
            assert batch["subject"] == alone["subject"]
            assert all(torch.equal(batch[name], alone[name]) for name in ("body_pos", "body_quat"))

    sim = tumble.Simulator(sys.argv[2], 4)
    force = torch.from_dlpack(sim["push_force"])
    sim.set_forces(torch.ones(4, 16, 3, requires_grad=True), characters=torch.arange(4))
    sim.step()
    assert torch.allclose(force, torch.ones(4, 16, 3))
