import { BookOpen, Brain, CalendarClock, ChartColumn, Cpu, Users, Wrench } from "lucide-preact";
import { Costs } from "../library/Costs";
import { Documents } from "../library/Documents";
import { Memories } from "../library/Memories";
import { Model } from "../library/Model";
import { Roster } from "../library/Roster";
import { Schedules } from "../library/Schedules";
import { Tools } from "../library/Tools";
import { useSession } from "./session";

const SECTIONS = [
  { path: "schedules", name: "Schedules", icon: CalendarClock, View: Schedules },
  { path: "memory", name: "Memory", icon: Brain, View: Memories },
  { path: "documents", name: "Documents", icon: BookOpen, View: Documents },
  { path: "tools", name: "Tools", icon: Wrench, View: Tools },
  { path: "roster", name: "Roster", icon: Users, View: Roster },
  { path: "costs", name: "Costs", icon: ChartColumn, View: Costs },
  { path: "model", name: "Model", icon: Cpu, View: Model },
];

export function useSections() {
  const { abilities } = useSession();
  return SECTIONS.filter((section) => section.View !== Model || abilities.configure);
}
