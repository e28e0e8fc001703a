"""statsforecast's AutoETS from rolling origins. statsforecast needs pandas below 3, so it has its own environment.

python autoets.py REQUEST.npz ANSWER.npy
"""

import sys

import numpy as np
from statsforecast.models import AutoETS

request = np.load(sys.argv[1])
horizon, season, refit = (int(request[name]) for name in ("horizon", "season", "refit"))
answer = np.empty((3, len(request["ends"]), horizon, request["x"].shape[1]))
for j, channel in enumerate(request["x"].T):
    for i, end in enumerate(request["ends"]):
        if refit or not i:
            model = AutoETS(season_length=season).fit(channel[:end])
        found = model.predict(horizon, level=[90]) if refit else model.forward(channel[:end], horizon, level=[90])
        answer[:, i, :, j] = found["mean"], found["lo-90"], found["hi-90"]
np.save(sys.argv[2], answer)
