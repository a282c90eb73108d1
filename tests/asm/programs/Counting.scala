object Sc {
  def total(a: Array[Int]): Int = { var t = 0; var i = 0; while (i < a.length) { t += a(i) * 3; i += 1 }; t }

  def ++(a: Array[Int]): Unit = { var i = 0; while (i < a.length) { a(i) += 1; i += 1 } }

  def main(args: Array[String]): Unit = {
    val a = new Array[Int](2048)
    var round = 0
    while (round < 30000) { total(a); ++(a); round += 1 }
  }
}
