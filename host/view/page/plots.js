// The chosen episode's figures against time, side by side.

class Plots {
  constructor(canvas) {
    this.canvas = canvas;
    this.margin = 12;
  }

  choose(episode) {
    this.episode = episode;
    const column = (at) => episode.rows.map((row) => row[at]);
    const error = (frame) => {
      const ghost = episode.poseAt(frame, true);
      const distances = episode.poseAt(frame).map(
          ({position}, b) => Math.hypot(...add(position, ghost[b].position, -1)));
      return 1000 * distances.reduce((a, b) => a + b) / distances.length;
    };
    this.panels = [
      {
        title: 'Force, in weights',
        digits: 2,
        lines: FORCE_KINDS.map((kind, at) => [kind, column(at)])
      },
      {title: 'Root height, m', digits: 2, lines: [['body', column(FORCE_KINDS.length + 2)]]},
    ];
    if (episode.hasGhost) {
      const values = episode.rows.map((_, frame) => error(frame));
      this.panels.push({title: 'From the reference, mm', digits: 0, lines: [['ghost', values]]});
    }
    for (const panel of this.panels) {
      panel.top =
          panel.lines.flatMap(([, values]) => values).reduce((a, b) => Math.max(a, b), 0.01);
    }
  }

  get panelWidth() {
    return this.canvas.clientWidth / this.panels.length;
  }

  timeAt(x) {
    const share = (x % this.panelWidth - this.margin) / (this.panelWidth - 2 * this.margin);
    return clamp(share, 0, 1) * this.episode.length;
  }

  draw(time) {
    fitCanvas(this.canvas);
    const pen = this.canvas.getContext('2d');
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    if (this.episode.frames === 0) return;
    pen.font = '12px system-ui, sans-serif';
    pen.translate(this.margin, 0);
    for (const panel of this.panels) {
      this.drawPanel(pen, panel, this.episode.placeAt(time));
      pen.translate(this.panelWidth, 0);
    }
  }

  drawPanel(pen, {title, digits, lines, top}, place) {
    const {frames, start, end} = this.episode;
    const width = this.panelWidth - 2 * this.margin;
    const [high, low] = [24, this.canvas.clientHeight - 20];
    const x = (frame) => width * frame / Math.max(frames - 1, 1);
    const write = (text, left, line, colour, align) => {
      Object.assign(pen, {fillStyle: cssColour(colour), textAlign: align});
      pen.fillText(text, left, line);
    };
    const stroke = (colour, points) => {
      pen.strokeStyle = cssColour(colour);
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    };
    stroke('line', [[0, high], [width, high], [width, low], [0, low], [0, high]]);
    write(title, 0, 16, 'faint', 'left');
    write(top.toFixed(digits), 3, high + 13, 'faint', 'left');
    write(`${start.toFixed(1)} s`, 0, low + 14, 'faint', 'left');
    write(`${end.toFixed(1)} s`, width, low + 14, 'faint', 'right');
    for (const [i, [colour, values]] of lines.entries()) {
      stroke(colour, values.map((value, frame) => [x(frame), low + (high - low) * value / top]));
      const now = values[Math.round(place)].toFixed(digits);
      write(now, width - 42 * (lines.length - 1 - i), 16, colour, 'right');
    }
    stroke('faint', [[x(place), high], [x(place), low]]);
  }
}
