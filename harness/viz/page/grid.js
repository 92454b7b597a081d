// Draws MiniGrid cells on a canvas. Each cell is drawn in a unit square.

const PAINTS = {
  red: "#f2545b", green: "#3ecf72", blue: "#4a8dff", purple: "#a970ff", yellow: "#ffd43b", grey: "#7c8694",
};
const FLOOR = "#1b212b";
const LIT_FLOOR = "#343e4e";
const UNSEEN = "#0b0e13";
const [OPEN, , LOCKED] = [0, 1, 2];
const AHEAD = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const UP = 3;

function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

const tile = (pen) => pen.fillRect(0.02, 0.02, 0.96, 0.96);

const SHAPES = {
  unseen() {},
  empty() {},
  wall: tile,
  goal: tile,
  floor(pen) {
    pen.globalAlpha = 0.4;
    tile(pen);
  },
  lava(pen) {
    pen.fillStyle = "#ff8a1f";
    tile(pen);
    pen.strokeStyle = "#8f3a00";
    pen.lineWidth = 0.04;
    for (const y of [0.28, 0.5, 0.72]) {
      pen.beginPath();
      for (let i = 0; i < 5; i++) pen.lineTo(0.14 + 0.18 * i, y + (i % 2 ? 0.04 : -0.04));
      pen.stroke();
    }
  },
  ball(pen) {
    disc(pen, 0.5, 0.5, 0.3);
    pen.fill();
  },
  box(pen) {
    pen.strokeRect(0.19, 0.19, 0.62, 0.62);
    pen.fillRect(0.19, 0.42, 0.62, 0.07);
  },
  key(pen) {
    disc(pen, 0.5, 0.3, 0.13);
    pen.stroke();
    pen.fillRect(0.455, 0.42, 0.09, 0.45);
    for (const y of [0.64, 0.79]) pen.fillRect(0.5, y, 0.18, 0.08);
  },
  door(pen, state) {
    if (state === OPEN) return pen.fillRect(0.85, 0.02, 0.13, 0.96);
    pen.strokeRect(0.07, 0.07, 0.86, 0.86);
    if (state === LOCKED) {
      tile(pen);
      pen.fillStyle = UNSEEN;
      pen.fillRect(0.635, 0.46, 0.07, 0.2);
    }
    disc(pen, 0.67, 0.46, 0.08);
    pen.fill();
  },
};

function drawAgent(pen, [x, y, direction], size) {
  pen.save();
  pen.translate(x + 0.5, y + 0.5);
  pen.rotate((direction * Math.PI) / 2);
  pen.scale(size, size);
  pen.beginPath();
  for (const corner of [[0.38, 0], [-0.32, 0.31], [-0.18, 0], [-0.32, -0.31]]) pen.lineTo(...corner);
  pen.fillStyle = "#fff";
  pen.fill();
  pen.restore();
}

// `cells` are [kind, colour, state], column by column.
function drawCells(canvas, cells, [width, height], isLit) {
  const side = Math.ceil(840 / Math.max(width, height));
  [canvas.width, canvas.height] = [width * side, height * side];
  const pen = canvas.getContext("2d");
  pen.scale(side, side);
  cells.forEach(([kind, colour, state], index) => {
    const [x, y] = [Math.floor(index / height), index % height];
    pen.save();
    pen.translate(x, y);
    pen.fillStyle = kind === "unseen" ? UNSEEN : isLit(x, y) ? LIT_FLOOR : FLOOR;
    tile(pen);
    const isPlainWall = kind === "wall" && colour === "grey";
    const paint = isPlainWall && !isLit(x, y) ? "#566070" : PAINTS[colour] ?? "#fff";
    pen.fillStyle = pen.strokeStyle = paint;
    pen.lineWidth = 0.08;
    (SHAPES[kind] ?? SHAPES.floor)(pen, state);
    pen.restore();
  });
  return pen;
}

// The whole grid, lit where the agent sees it, and the view, where the agent looks up.
function drawScene(report, size, [gridWord, viewWord, ...agent]) {
  const [grid, view] = [gridWord, viewWord].map((word) =>
    Array.from(report.words[word], (letter) => report.cells[letter]));
  const side = Math.sqrt(view.length);
  const [middle, nearest] = [Math.floor(side / 2), side - 1];
  const [dx, dy] = AHEAD[agent[2]];
  const isSeen = (x, y) => {
    const [east, south] = [x - agent[0], y - agent[1]];
    const [column, row] = [middle + south * dx - east * dy, nearest - east * dx - south * dy];
    const isInView = [column, row].every((each) => each >= 0 && each < side);
    return isInView && view[column * side + row][0] !== "unseen";
  };
  drawAgent(drawCells(byId("grid"), grid, size, isSeen), agent, 1);
  // What the agent carries lies in its own cell of the view.
  const carries = view[middle * side + nearest][0] !== "empty";
  const pen = drawCells(byId("view"), view, [side, side], () => true);
  drawAgent(pen, [middle - (carries ? 0.3 : 0), nearest, UP], carries ? 0.5 : 1);
}
