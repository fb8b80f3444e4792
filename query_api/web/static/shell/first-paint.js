// Modules run after the first paint, and a white flash dazzles in a reading room.
document.documentElement.dataset.theme = localStorage.getItem("chartsift.theme") ?? "system";
