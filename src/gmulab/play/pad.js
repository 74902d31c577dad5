// Gradio runs this when the pad appears. It provides `element`, and `props.value`, which is what Python receives.
const canvas = element.querySelector("canvas");
const colour = element.querySelector("input[type=color]");
const pen = canvas.getContext("2d");
// The last point of the stroke that each finger or mouse is drawing.
const strokes = new Map();

function wipe() {
  pen.fillStyle = props.paper;
  pen.fillRect(0, 0, canvas.width, canvas.height);
}

function position(event) {
  const box = canvas.getBoundingClientRect();
  return {
    x: ((event.clientX - box.left) * canvas.width) / box.width,
    y: ((event.clientY - box.top) * canvas.height) / box.height,
  };
}

function extend(event) {
  const from = strokes.get(event.pointerId);
  if (!from) return;
  const to = position(event);
  pen.strokeStyle = colour ? colour.value : props.ink;
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  // Some browsers draw nothing for a line of no length, and a tap should leave a dot.
  pen.lineTo(to.x + 0.01, to.y);
  pen.stroke();
  strokes.set(event.pointerId, to);
}

function start(event) {
  if (event.button !== 0) return;
  // The stroke then ends properly even if it ends outside the pad.
  canvas.setPointerCapture(event.pointerId);
  strokes.set(event.pointerId, position(event));
  extend(event);
}

function finish(event) {
  if (strokes.delete(event.pointerId)) props.value = canvas.toDataURL("image/png");
}

canvas.addEventListener("pointerdown", start);
canvas.addEventListener("pointermove", extend);
canvas.addEventListener("pointerup", finish);
canvas.addEventListener("pointercancel", finish);
element.querySelector("button").addEventListener("click", () => {
  wipe();
  props.value = "";
});

// A stroke of MNIST is about a twelfth of the image wide.
pen.lineWidth = canvas.width / 12;
pen.lineCap = "round";
wipe();
