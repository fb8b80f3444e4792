import { h } from "../lib/dom.js";

export function brand() {
  return h("span.brand", h("img", { src: "static/icon.svg", alt: "", width: 22, height: 22 }), "chartsift");
}
